"""A region as a context manager. The marks are two tiny functions of machine code."""

import ctypes
import mmap
from collections.abc import Iterator
from contextlib import contextmanager

BEGIN, END = b"\x0f\x1f\x87xtrB\xc3", b"\x0f\x1f\x87xtrE\xc3"  # each a nop and a ret

_code = mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
_code.write(BEGIN + END)
_address = ctypes.addressof(ctypes.c_char.from_buffer(_code))
_begin = ctypes.PYFUNCTYPE(None, ctypes.c_char_p)(_address)
_end = ctypes.PYFUNCTYPE(None)(_address + len(BEGIN))


@contextmanager
def region(name: str) -> Iterator[None]:
    _begin(name.encode())
    try:
        yield
    finally:
        _end()


numbers: list[int] = []
for _ in range(3):
    with region("fill"):
        numbers += [i * 7919 % 1009 for i in range(1000)]
        with region("sort"):
            numbers.sort()
