"""Snippets for programs that repeat their code. What makes a thread stop is kept for the last
period, by which time it falls into paths that have been translated a second time."""

import re

from . import avx512, control, faults, plain, vectors
from .writer import GUARD, LOW, REGISTERS

ROUNDS = 5
# xlat stops only while addresses are recorded. Call 24, sched_yield, is just slow.
STOPPING = re.compile(r"popfq|addr32 \w+s[bwdq]|eip|resume|eax, 24|\[rip \+ L\d+ \+ 1|xlat")
MAY_STOP = {
    *faults.KINDS,
    plain.flags_written,
    plain.address_only,
    plain.implicit,
    plain.string,
    plain.system_call,
    plain.changed_code,
    vectors.interrupted_gather,
    avx512.interrupted_lanes,
}


def sparingly(kind):
    def snippet(out):
        start = len(out.lines)
        kind(out)
        text = "\n".join(out.lines[start:])
        if STOPPING.search(text) or (out.writable and "syscall" in text):
            last, end = out.label(), out.label()
            gate = ["mov rcx, [rip + goes_on]", f"jrcxz {last}", f"jmp {end}", f"{last}:"]
            out.lines[start:start] = gate
            out.emit(f"{end}:")

    return snippet


def choose(out, condition, usual, unusual):
    """A register with one of two addresses, picked without a branch."""
    register, other = out.random.sample(REGISTERS, 2)
    out.emit(f"lea {register}, [{usual}]", f"lea {other}, [{unusual}]")
    out.emit(f"cmp qword ptr {condition}", f"cmove {register}, {other}")
    return register


def in_one_round(out):
    return f"[rip + round], {out.between(1, ROUNDS)}"


IN_LAST_PERIOD = "[rip + goes_on], 0"


def usual_target(out):
    usual, unusual = out.label(), out.label()
    condition = out.choice([in_one_round(out), IN_LAST_PERIOD])
    register = choose(out, condition, f"rip + {usual}", f"rip + {unusual}")
    out.emit(*out.choice([[f"jmp {register}"], [f"push {register}", "ret"]]), f"{unusual}:")
    out.block(control.some_of_budget(out))
    out.emit(f"{usual}:")


def diverted_return(out):
    """The callee sometimes returns to another place than that of its call."""
    callee, usual, unusual, end = (out.label() for _ in range(4))
    out.emit(f"call {callee}", f"{usual}:", f"inc {out.slot()}", f"{unusual}:", f"jmp {end}")
    out.emit(f"{callee}:")
    register = choose(out, in_one_round(out), f"rip + {usual}", f"rip + {unusual}")
    out.emit(f"mov [rsp], {register}", "ret", f"{end}:")


def late_fault(out):
    register = choose(out, IN_LAST_PERIOD, LOW, GUARD)
    faults.attempt(out, f"{out.choice('mov add xchg')} {out.register()}, [{register}]")
    out.cost -= faults.HANDLER_COST


def late_change(out):
    if out.writable:
        label = out.label()
        register = choose(out, IN_LAST_PERIOD, "rip + area", f"rip + {label} + 1")
        out.emit(f"add dword ptr [{register}], 1")
        out.block(min(out.budget, out.choice([0, 4])))
        out.emit(f"{label}:", "mov eax, 0", f"add {out.slot()}, rax")


KINDS = {usual_target: 4, diverted_return: 2, late_fault: 1.5, late_change: 2}


def adapt(out):
    kinds = {sparingly(k) if k in MAY_STOP else k: weight for k, weight in out.kinds.items()}
    out.kinds = kinds | KINDS
    out.address_forms = out.address_forms.replace("addr32", "")
