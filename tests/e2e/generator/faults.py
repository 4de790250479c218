"""Snippets that fault. The handler in frame.s records the context, and resumes after them."""

from .writer import GUARD

HANDLER_COST = 45


def attempt(out, *lines):
    after = out.label()
    out.emit(f"mov dword ptr [rip + resume], {after} - _start", *lines, f"{after}:")
    out.cost += HANDLER_COST


def bad_instruction(out):
    jkzd = ".byte 0xc5, 0xf8, 0x84, 0, 0, 0, 0"  # a branch, but only on Knights Corner
    attempt(out, out.choice(["ud2", "hlt", "int3", "int 4", ".byte 0x06", jkzd]))


def bad_division(out):
    register = out.register()
    attempt(out, f"mov {register}, 0", f"{out.choice('div idiv')} {register}")


def bad_access(out):
    """Among them are instructions that would have overwritten the flags, had they completed."""
    register, other = out.register(), out.register()
    forms = [
        f"{out.choice('mov add cmp xor')} {other}, [{register}]",
        f"{out.choice('mov sub test xchg')} [{register}], {other}",
        f"{out.choice('push jmp call')} qword ptr [{register}]",
        "movaps xmm1, [rip + area + 1]",
        "add dword ptr [rip + _start], 0",  # unless the code is writable
    ]
    attempt(out, f"mov {register}, {out.choice([0, GUARD - 4, GUARD])}", out.choice(forms))


def bad_target(out):
    """The branch completes, and then the fetch faults."""
    register = out.register()
    target = out.choice([f"mov {register}, {GUARD}", f"lea {register}, [rip + area]"])
    forms = [[f"jmp {register}"], [f"call {register}"], [f"push {register}", "ret"], ["jmp area"]]
    keeping_rsp(out, target, *out.choice(forms))


def bad_stack(out):
    forms = ["push rax", "pop rax", "ret", "ret 8", "call finish", "call rax", "pushfq"]
    keeping_rsp(out, "lea rax, [rip + finish]", f"mov esp, {GUARD + 64}", out.choice(forms))


def keeping_rsp(out, *lines):
    saved = out.slot()
    out.emit(f"mov {saved}, rsp")
    attempt(out, *lines)
    out.emit(f"mov rsp, {saved}")


def interrupted_string(out):
    """Some rounds complete first. Stores and comparisons are left out: how far fast ones get is up
    to the CPU, and so are the flags between two rounds."""
    attempt(out, f"mov esi, {GUARD - out.between(0, 5)}", "mov ecx, 9", "rep lodsb")


KINDS = {
    bad_instruction: 0.2,
    bad_division: 0.1,
    bad_access: 0.5,
    bad_target: 0.2,
    bad_stack: 0.2,
    interrupted_string: 0.1,
}
