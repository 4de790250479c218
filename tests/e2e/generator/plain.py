"""Snippets of integer instructions that do not branch."""

from .writer import AREA, CONDITIONS, LOW, OLD_REGISTERS, SIZES, WIDE_SIZES

ARITHMETIC = "add sub adc sbb and or xor cmp mov"
ARITHMETIC_FLAGS = 0x8D5


def binary(out):
    size = out.choice(SIZES)
    operand, register = out.operand(size), out.register(size)
    pairs = [(operand, register), (register, operand), (operand, out.immediate(min(size, 32)))]
    out.emit("{} {}, {}".format(out.choice(ARITHMETIC + " test"), *out.choice(pairs)))


def unary(out):
    out.emit(f"{out.choice('inc dec neg not mul imul')} {out.operand(out.choice(SIZES))}")


def shift(out):
    """A count of zero leaves the flags as they are, and rotations leave most of them."""
    size, count = out.choice(SIZES), out.choice(["cl", 0, 1, out.between(2, 63)])
    operand = out.operand(size)
    if size >= 32 and out.chance(0.2):
        out.emit(f"{out.choice('shld shrd')} {operand}, {out.register(size)}, {count}")
    else:
        out.emit(f"{out.choice('shl shr sar rol ror rcl rcr')} {operand}, {count}")


def wide(out):
    size = out.choice(WIDE_SIZES)
    operand, register = out.operand(size), out.register(size)
    forms = [
        f"imul {register}, {operand}, {out.immediate(out.choice([8, 16]))}",
        f"{out.choice('imul bsf bsr popcnt')} {register}, {operand}",
        f"{out.choice('bt bts btr btc')} {operand}, {out.between(0, size - 1)}",
        f"{out.choice('xchg xadd cmpxchg')} {operand}, {register}",
        f"nop {operand}",
    ]
    out.emit(out.choice(forms))


def locked(out):
    """Aligned, because a lock across two cache lines is very slow or fatal."""
    size = out.choice([32, 64])
    operand = f"[rip + area + {8 * out.between(0, AREA // 8 - 1)}]"
    out.emit(f"lock {out.choice('add sbb xadd cmpxchg')} {operand}, {out.register(size)}")


def extension(out):
    out.emit(f"{out.choice('movzx movsx')} {out.register(32)}, {out.operand(out.choice([8, 16]))}")


def high_byte(out):
    high = out.choice("ah bh ch dh")
    other = out.memory(8, OLD_REGISTERS) if out.chance(0.6) else out.choice("al bl ch dh")
    out.emit("{} {}, {}".format(out.choice(ARITHMETIC), *out.random.sample([high, other], 2)))


def address_only(out):
    address = out.address().removeprefix("fs:").removeprefix("ds:")
    forms = [
        f"lea {out.register(out.choice(WIDE_SIZES))}, {address}",
        f"lea {out.register()}, [eip + area]",
        f"lea {out.register()}, [rip]",
        f"prefetcht0 {address}",
    ]
    out.emit(out.choice(forms))


def implicit(out):
    forms = [
        [out.choice("cbw cwde cdqe cwd cdq cqo nop pause endbr64")],
        [f"bswap {out.register()}"],
        [f"movabs {out.choice('al eax rax')}, [{LOW + out.between(0, 64)}]"],
        [f"movabs [{LOW + out.between(0, 64)}], {out.choice('ax rax')}"],
        ["lea rbx, [rip + area]", "xlatb"],
        ["cmpxchg16b [rip + area + 32]"],
        ["mov edx, 0", f"mov ebx, {out.between(1, 999)}", "div ebx"],
        [f"mov {out.register()}, {out.immediate(64)}"],
    ]
    out.emit(*out.choice(forms))


def flags_written(out):
    pattern = out.between(0, 0xFFF) & ARITHMETIC_FLAGS
    out.emit(*out.choice([[out.choice("stc clc cmc sahf")], [f"push {pattern}", "popfq"]]))


def flags_read(out):
    size, condition = out.choice(WIDE_SIZES), out.choice(CONDITIONS)
    match out.choice("set move lahf"):
        case "set":
            out.emit(f"set{condition} {out.operand(8)}")
        case "move":
            out.emit(f"cmov{condition} {out.register(size)}, {out.operand(size)}")
        case "lahf":
            out.emit("lahf")


def snapshot(out):
    """Keeps what later instructions would overwrite, so that a passing error shows in the end."""
    if out.chance(0.5):
        out.emit("pushfq", f"pop {out.slot()}")
    else:
        out.emit(f"mov {out.slot()}, {out.register()}")


def stack(out):
    match out.choice("pair pair rsp relative frame"):
        case "pair":
            size = out.choice([64, 64, 64, 16])
            out.emit(f"push {out.operand(size)}")
            out.block(min(out.budget, 3))
            out.emit(f"pop {out.operand(size)}")
        case "rsp":
            out.emit("push rsp", f"pop {out.choice(['rsp', out.register()])}")
        case "relative":
            out.emit(f"push {out.immediate(32)}", "push qword ptr [rsp]", "pop qword ptr [rsp]")
            out.emit(f"pop {out.register()}")
        case "frame":
            out.emit(*out.choice([["push rbp", "mov rbp, rsp", "push rax"], ["enter 24, 0"]]))
            out.emit("leave")


def string(out):
    name, width = out.choice("movs stos lods cmps scas"), out.choice("b w d q")
    prefix = out.choice(["", "repe", "repne"] if name in ("cmps", "scas") else ["", "rep", "rep"])
    source = AREA // 2 + out.between(-64, 64)
    # Equal addresses make `repe` run on, and near ones make a copy overlap.
    target = source + out.choice([0, 0, 1, -1, 8, out.between(-64, 64)])
    count = out.choice([0, 0, 1, 2, out.between(3, 12)])
    backwards = out.chance(0.3)

    if out.chance(0.2):
        junk = out.between(1, 999) << 32
        out.emit(f"mov rsi, {junk | LOW + source}", f"mov rdi, {junk | LOW + target}")
        out.emit(f"mov rcx, {junk | count}")
        prefix += " addr32"
    else:
        out.emit(f"lea rsi, [rip + area + {source}]", f"lea rdi, [rip + area + {target}]")
        out.emit(f"mov ecx, {count}")
    out.emit(*["std"] * backwards, f"{prefix} {name}{width}", *["cld"] * backwards)
    if "addr32" in prefix and not count:
        # Whether the upper halves are cleared when there is no round is up to the CPU.
        out.emit("mov ecx, ecx", "mov esi, esi", "mov edi, edi")
    out.cost += count


def system_call(out):
    """It leaves the next address in rcx and the flags in r11."""
    sched_yield, close = 24, 3
    out.emit("mov edi, -1", f"mov eax, {out.choice([sched_yield, close])}", "syscall")
    out.emit(f"mov {out.slot()}, {out.choice('rcx r11')}")


def changed_code(out):
    if out.writable:
        label = out.label()
        out.emit(f"mov [rip + {label} + 1], {out.register(32)}")
        out.block(min(out.budget, out.choice([0, 4])))
        out.emit(f"{label}:", "mov eax, 0", f"add {out.slot()}, rax")


KINDS = {
    binary: 20,
    unary: 5,
    shift: 6,
    wide: 6,
    locked: 1,
    extension: 2,
    high_byte: 3,
    address_only: 3,
    implicit: 3,
    flags_written: 3,
    flags_read: 8,
    snapshot: 10,
    stack: 5,
    string: 3,
    system_call: 0.5,
    changed_code: 1,
}
