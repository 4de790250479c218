"""Snippets of x87, SSE and AVX2 instructions."""

from .faults import attempt
from .writer import GUARD, LOW, SIZES


def vector(out, size):
    return f"{'xmm' if size == 128 else 'ymm'}{out.between(0, 15)}"


def x87(out):
    out.emit(f"fild {out.memory(32)}", "fld1", out.choice(["fcomi st, st(1)", "fcmovb st, st(1)"]))
    out.emit("faddp")
    out.emit(f"fistp {out.memory(64)}")


def sse(out):
    first, second = vector(out, 128), vector(out, 128)
    aligned = f"xmmword ptr [rip + area + {16 * out.between(0, 15)}]"
    source = out.choice([second, aligned])
    match out.choice("arithmetic immediate load store flags extract"):
        case "arithmetic":
            out.emit(f"{out.choice('paddd pxor pmullw addps punpcklbw pshufb')} {first}, {source}")
        case "immediate":
            name = out.choice("pshufd palignr shufps pblendw")
            out.emit(f"{name} {first}, {source}, {out.between(0, 15)}")
        case "load":
            out.emit(f"movups {first}, {out.memory(128)}")
        case "store":
            out.emit(f"movdqu {out.memory(128)}, {first}")
        case "flags":
            out.emit(f"{out.choice('ptest ucomisd comiss')} {first}, {second}")
        case "extract":
            size = out.choice([size for size in SIZES if size != 16])
            name = {8: "pextrb", 32: "pextrd", 64: "pextrq"}[size]
            out.emit(f"{name} {out.memory(size)}, {first}, 1")


def avx2(out):
    size = out.choice([128, 256])
    first, second, memory = vector(out, size), vector(out, size), out.memory(size)
    forms = [
        f"{out.choice('vpaddq vpxor vpsllvd vpcmpgtb')} {first}, {second}, {memory}",
        f"vpblendd {first}, {second}, {memory}, {out.between(0, 255)}",
        f"vpblendvb {first}, {second}, {memory}, {vector(out, size)}",
        f"vpmaskmovd {first}, {second}, {memory}",
        f"vpmaskmovd {memory}, {first}, {second}",
        f"vmovdqu {memory}, {first}",
        f"vpmovmskb {out.register(32)}, {first}",
    ]
    out.emit(out.choice(forms))


def lane_address(out, index):
    """An operand in scratch memory, for indices from -16 to 15."""
    base, scale, shift = out.register(), out.choice("1 2 4 8"), out.choice([0, 8, -64, 1001])
    match out.choice("base base base fs absolute"):
        case "base":
            out.emit(f"lea {base}, [rip + area{200 - shift:+}]")
            return f"[{base} + {index} * {scale}{shift:+}]"
        case "fs":
            out.emit(f"mov {base}, {200 - shift}")
            return f"fs:[{base} + {index} * {scale}{shift:+}]"
        case "absolute":
            return f"[{index} * {scale} + {LOW + 200}]"


def gather(out):
    """The mask is what a register happens to hold, which an earlier gather may have cleared."""
    width, index_kind, data_kind = out.choice("xmm ymm"), out.choice("d q"), out.choice("d q")
    target, index, mask = out.random.sample(range(16), 3)
    data_width = "xmm" if index_kind + data_kind == "qd" else width
    index_width = "xmm" if index_kind + data_kind == "dq" else width
    out.emit(f"vpsrad ymm{index}, ymm{target}, 27")
    if index_kind == "q":
        out.emit(f"vpmovsxdq ymm{index}, xmm{index}")
    if out.chance(0.5):
        out.emit(f"vmovdqu ymm{mask}, [rip + area + {out.between(0, 400)}]")
    address = lane_address(out, f"{index_width}{index}")
    name = f"vpgather{index_kind}{data_kind}"
    out.emit(f"{name} {data_width}{target}, {address}, {data_width}{mask}")


def interrupted_gather(out):
    """It leaves the CPU no choice: all lanes from one on would fault, each element of the mask is
    all ones or all zeros, and the registers have nothing above the lanes."""
    target, index, mask = (f"ymm{number}" for number in out.random.sample(range(16), 3))
    out.emit(f"vpsrad {mask}, {target}, 31", f"vmovdqa {target}, {index}")
    out.emit(f"vmovdqu {index}, [rip + ascending]")
    attempt(out, f"vpgatherdd {target}, [{index} * 4 + {GUARD - 4 * out.between(0, 7)}], {mask}")


SSE_KINDS = {x87: 1, sse: 5}
AVX2_KINDS = {avx2: 4, gather: 1.5, interrupted_gather: 0.1}
