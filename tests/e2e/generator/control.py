"""Snippets that branch. Few of them write the flags, which therefore stay live across branches."""

from .writer import CONDITIONS, LOW, REGISTERS, Function, part


def some_of_budget(out):
    return out.between(0, min(out.budget // 2, 12))


def conditional(out):
    other, end = out.label(), out.label()
    out.emit(f"{out.choice(['', '{disp32} '])}j{out.choice(CONDITIONS)} {other}")
    budget = some_of_budget(out)
    out.block(budget)
    if out.chance(0.4):
        out.emit(f"jmp {end}", f"{other}:")
        out.cost -= budget  # only one of the two sides runs
        out.block(budget)
        out.emit(f"{end}:")
    else:
        out.emit(f"{other}:")


def on_zero_count(out):
    end = out.label()
    out.emit(f"mov rcx, {out.choice([0, 1, 1 << 32])}", f"{out.choice('jrcxz jecxz')} {end}")
    out.emit(f"lea rax, [rax + {out.immediate(8)}]", f"{end}:")


def pointer_to(out, label):
    """A register or memory operand that holds the label's address."""
    register = out.register()
    out.emit(f"lea {register}, [rip + {label}]")
    if out.chance(0.4):
        return register
    memory = out.memory(64, [other for other in REGISTERS if other != register])
    out.emit(f"mov {memory}, {register}")
    return memory


def jump(out):
    end = out.label()
    match out.choice("direct indirect indirect return next"):
        case "direct":
            out.emit(f"jmp {end}")
        case "indirect":
            pointer = pointer_to(out, end)
            prefix = "" if ":" in pointer else out.choice(["", "notrack ", "bnd "])
            out.emit(f"{prefix}jmp {pointer}")
        case "return":
            out.emit(f"push {pointer_to(out, end)}", "ret")
        case "next":
            out.emit(f"call {end}", f"{end}:", f"pop {out.register()}")
            return
    junk = ", ".join(str(out.between(0, 255)) for _ in range(out.between(1, 6)))
    out.emit(f".byte {junk}", f"{end}:")


def switch(out):
    """Jumps through a table in the code, to a case that depends on a register."""
    table, end, *cases = (out.label() for _ in range(6))
    index, base = out.random.sample(REGISTERS, 2)
    budget = some_of_budget(out)
    out.emit(f"and {part(index, 32)}, 3", f"lea {base}, [rip + {table}]")
    out.emit(f"movsxd {index}, dword ptr [{base} + {index} * 4]", f"lea {base}, [{base} + {index}]")
    out.emit(f"jmp {base}", f"{table}:", ".long " + ", ".join(f"{c} - {table}" for c in cases))
    before = out.cost
    for case in cases:
        out.cost = before
        out.emit(f"{case}:")
        out.block(budget)
        out.emit(f"jmp {end}")
    out.emit(f"{end}:")


def into_an_instruction(out):
    """The same bytes run as a `mov` on one path, and from its immediate on as `stc; nop`s."""
    label = out.label()
    out.emit(f"j{out.choice(CONDITIONS)} {label} + 1", f"{label}:", "mov eax, 0x909090f9")


def loop(out):
    rounds, top, end = out.between(2, 6), out.label(), out.label()
    counter, budget = out.slot(), min(out.budget // rounds, out.between(1, 30))
    out.emit(f"mov {counter}, {rounds}", f"{top}:")
    before = out.cost
    out.block(budget)
    if out.chance(0.5):
        out.emit(f"dec {counter}", f"jnz {top}")
    else:
        out.emit(f"mov rcx, {counter}", "lea rcx, [rcx - 1]", f"mov {counter}, rcx")
        out.emit(f"jrcxz {end}", f"jmp {top}", f"{end}:")
    out.cost += (out.cost - before) * (rounds - 1)


def tight_loop(out):
    rounds, top = out.between(1, max(2, out.budget // 25)), out.label()
    bodies = ["adc rax, rdx", "rcl rbx, 1", "lea rsi, [rsi + rcx * 2]", "cmp al, 99", "inc r9"]
    body = out.random.sample(bodies, out.between(0, 2))
    endings = [
        [f"{out.choice('loop loope loopne')} {top}"],
        [f"addr32 loop {top}"],
        ["dec ecx", f"jnz {top}"],
        ["sub rcx, 1", f"jg {top}"],
    ]
    out.emit(f"mov ecx, {rounds}", f"{top}:", *body, *out.choice(endings))
    out.cost += (len(body) + 1) * (rounds - 1)


def call(out):
    affordable = [function for function in out.functions if function.cost <= 2 * out.budget]
    if affordable:
        function = out.choice(affordable)
        out.emit(*(f"push {out.register()}" for _ in range(function.pops // 8)))
        match out.choice("direct direct indirect stack low"):
            case "direct":
                out.emit(f"call {function.label}")
            case "indirect":
                out.emit(f"call {pointer_to(out, function.label)}")
            case "stack":  # the target lies where the return address goes
                out.emit(f"push {pointer_to(out, function.label)}", "lea rsp, [rsp + 8]")
                out.emit("call qword ptr [rsp - 8]")
            case "low":
                out.emit(f"lea rax, [rip + {function.label}]", f"mov [{LOW}], rax")
                out.emit("call qword ptr fs:[0]")
        out.cost += function.cost


def define_function(out, budget):
    """It may call those defined before it."""
    label, pops, before = out.label(), out.choice([0, 0, 8, 24]), out.cost
    out.emit(f"{label}:")
    out.block(out.between(0, budget))
    out.emit(f"ret {pops}" if pops else out.choice(["ret", "rep ret", "bnd ret"]))
    out.functions.append(Function(label, out.cost - before, pops))


KINDS = {
    conditional: 14,
    on_zero_count: 1,
    jump: 6,
    switch: 1,
    into_an_instruction: 0.5,
    loop: 3,
    tight_loop: 1.5,
    call: 6,
}
