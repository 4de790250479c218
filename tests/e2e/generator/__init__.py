"""Seeded random programs, with no C library, that end by printing their whole state.

A program does the same on every run: all its addresses are fixed, and it has its own stack.
"""

import subprocess
from pathlib import Path

from . import avx512, control, faults, hot, plain, vectors
from .writer import AREA, LOW, Writer

LINK_ADDRESSES = [0x400000, 0x555555554000]
FUNCTIONS = 4
VECTOR_KINDS = {
    "sse": vectors.SSE_KINDS,
    "avx2": vectors.SSE_KINDS | vectors.AVX2_KINDS,
    "avx512": vectors.SSE_KINDS | vectors.AVX2_KINDS | avx512.KINDS,
}


def source(seed, size, extension, is_hot):
    """The assembly text of a program that executes about `size` instructions, once or, if
    it is hot, in each round. `extension` is a key of VECTOR_KINDS."""
    out = Writer(seed, plain.KINDS | control.KINDS | faults.KINDS | VECTOR_KINDS[extension])
    if is_hot:
        hot.adapt(out)
    for _ in range(FUNCTIONS):
        control.define_function(out, size // 30)
    out.emit("body:")
    out.block(size)
    out.emit("jmp finish")

    settings = {
        "AREA": AREA,
        "LOW": LOW,
        "AVX2": int(extension != "sse"),
        "AVX512": int(extension == "avx512"),
        "COPIED": int(out.copied),
        "WRITABLE": int(out.writable),
        "ROUNDS": hot.ROUNDS if is_hot else 0,
        "SLOTS": out.slots,
    }
    words = ", ".join(str(out.immediate(64)) for _ in range(AREA // 8))
    frame = (Path(__file__).parent / "frame.s").read_text()
    header = "".join(f".set {name}, {value}\n" for name, value in settings.items())
    return header + frame.replace("@CODE@", "\n".join(out.lines)).replace("@WORDS@", words)


def build(seed, size, extension, folder, is_hot=False):
    """Leaves program.s and program in the folder, and returns the latter's path."""
    program = folder / "program"
    text, code = program.with_suffix(".s"), program.with_suffix(".o")
    text.write_text(source(seed, size, extension, is_hot))
    address = LINK_ADDRESSES[seed % len(LINK_ADDRESSES)]
    subprocess.run(["as", "--fatal-warnings", text, "-o", code], check=True)
    subprocess.run(["ld", f"-Ttext-segment={address:#x}", code, "-o", program], check=True)
    return program
