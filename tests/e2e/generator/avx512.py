"""Snippets of AVX512F and AVX512VL instructions."""

from .faults import attempt
from .vectors import lane_address
from .writer import GUARD

NAMES = {64: "xmm", 128: "xmm", 256: "ymm", 512: "zmm"}
BITS = {"d": 32, "q": 64}


def vector(out, size):
    return f"{NAMES[size]}{out.between(0, 31)}"


def mask(out):
    return f"k{out.between(1, 7)}"


def masked(out):
    """A displacement that is a multiple of the operand's size is encoded in one byte, scaled."""
    size, kind = out.choice([128, 256, 512, 512]), out.choice("d q")
    first, second = vector(out, size), vector(out, size)
    merging = out.choice(["", f"{{{mask(out)}}}"])
    masking = out.choice([merging, f"{{{mask(out)}}}{{z}}"])
    base, shift = out.register(), 64 * out.between(-3, 3)
    if out.chance(0.3):
        out.emit(f"lea {base}, [rip + area{out.between(0, 400) - shift:+}]")
        address = f"[{base}{shift:+}]"
    else:
        address = out.address()
    if "rsp" in address:
        address = "[rsp - 128]"  # a whole vector stays below the return addresses
    source = out.choice([address, f"{address}{{1to{size // BITS[kind]}}}"])
    forms = [
        f"{out.choice('vpadd vpxor vprolv')}{kind} {first}{masking}, {second}, {source}",
        f"vpternlog{kind} {first}{masking}, {second}, {source}, {out.between(0, 255)}",
        f"vpcmp{kind} {mask(out)}{merging}, {second}, {source}, {out.between(0, 7)}",
        f"vpbroadcast{kind} {first}{masking}, {address}",
        f"vpbroadcast{kind} {first}{masking}, {out.register(BITS[kind])}",
        f"vmovdqu{BITS[kind]} {first}{masking}, {address}",
        f"vmovdqu{BITS[kind]} {address}{merging}, {first}",
        f"vpcompress{kind} {address}{merging}, {first}",
    ]
    out.emit(out.choice(forms))


def mask_operation(out):
    first, second = mask(out), mask(out)
    forms = [
        f"kmovw {first}, {out.register(32)}",
        f"kmovw {out.register(32)}, {first}",
        f"kmovw {out.memory(16)}, {first}",
        f"kortestw {first}, {second}",
        f"kxnorw {first}, {second}, {mask(out)}",
    ]
    out.emit(out.choice(forms))


def move_lanes(out, kinds, data, address, active):
    if out.chance(0.5):
        return f"vpgather{kinds} {data}{{{active}}}, {address}"
    return f"vpscatter{kinds} {address}{{{active}}}, {data}"


def gather_or_scatter(out):
    index_kind, data_kind = out.choice("d q"), out.choice("d q")
    lanes = out.choice([128, 256, 512, 512]) // max(BITS[index_kind], BITS[data_kind])
    (data, index), active = out.random.sample(range(32), 2), mask(out)
    out.emit(f"vpsra{index_kind} zmm{index}, zmm{data}, {BITS[index_kind] - 5}")
    if out.chance(0.7):
        out.emit(f"kmovw {active}, [rip + area + {out.between(0, 400)}]")
    address = lane_address(out, f"{NAMES[lanes * BITS[index_kind]]}{index}")
    data = f"{NAMES[lanes * BITS[data_kind]]}{data}"
    out.emit(move_lanes(out, index_kind + data_kind, data, address, active))


def interrupted_lanes(out):
    """All lanes from one on would fault, so the CPU has no choice in which it does."""
    data, index = (f"zmm{number}" for number in out.random.sample(range(32), 2))
    active, address = mask(out), f"[{index} * 4 + {GUARD - 4 * out.between(0, 15)}]"
    out.emit(f"vmovdqu32 {index}, [rip + ascending]", f"kmovw {active}, {out.register(32)}")
    attempt(out, move_lanes(out, "dd", data, address, active))


KINDS = {masked: 12, mask_operation: 4, gather_or_scatter: 8, interrupted_lanes: 0.4}
