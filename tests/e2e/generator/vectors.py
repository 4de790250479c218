"""Snippets of x87, SSE and AVX2 instructions."""

from .writer import SIZES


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


def gather(out):
    """The mask is what a register happens to hold, which an earlier gather may have cleared."""
    width, lane = out.choice("xmm ymm"), out.choice("d q")
    target, index, mask = (f"{width}{number}" for number in out.random.sample(range(16), 3))
    base, scale = out.register(), out.choice("1 4 8")
    out.emit(f"vpsrl{lane} {index}, {target}, {27 if lane == 'd' else 59}")  # 0 to 31
    if out.chance(0.5):
        out.emit(f"vmovdqu {mask}, [rip + area + {out.between(0, 400)}]")
    out.emit(f"lea {base}, [rip + area]")
    out.emit(f"vpgather{lane}{lane} {target}, [{base} + {index} * {scale} + 8], {mask}")


SSE_KINDS = {x87: 1, sse: 5}
AVX2_KINDS = {avx2: 4, gather: 1.5}
