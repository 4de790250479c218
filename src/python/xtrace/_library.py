"""<xtrace/reader.h> for ctypes. A structure has only the leading fields that the module reads."""

from ctypes import (
    CDLL,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any


class Run(Structure):
    _fields_ = [
        ("command", POINTER(c_char_p)),
        ("filters", POINTER(c_char_p)),
        ("start_time", c_uint64),
        ("exit_code", c_int32),
        ("exit_signal", c_int32),
        ("complete", c_bool),
        ("lacks_masks", c_bool),
    ]


class Process(Structure):
    _fields_ = [("number", c_uint32), ("pid", c_int32), ("path", c_char_p)]


class Thread(Structure):
    _fields_ = [("number", c_uint32), ("tid", c_int32), ("process", POINTER(Process))]


class Op(Structure):
    _fields_ = [
        ("mnemonic", c_char_p),
        ("reads", c_void_p),
        ("writes", c_void_p),
        ("memory", c_void_p),
        ("branch_displacement", c_int64),
        ("counts", c_uint8 * 3),
        ("length", c_uint8),
        ("bytes", c_uint8 * 15),
        ("branch", c_uint8),
        ("conditional", c_bool),
    ]


class Module(Structure):
    _fields_ = [("path", c_char_p)]


class Insn(Structure):
    _fields_ = [
        ("address", c_uint64),
        ("op", POINTER(Op)),
        ("module", POINTER(Module)),
        ("offset", c_uint64),
    ]


class Description(Structure):
    _fields_ = [
        ("function", c_char_p),
        ("file", c_char_p),
        ("line", c_uint32),
        ("disassembly", c_char_p),
    ]


def _load() -> CDLL:
    own = Path(__file__).with_name("libxtrace.so")  # pip puts it there
    try:
        return CDLL(str(own) if own.exists() else "libxtrace.so.1")
    except OSError as error:
        raise ImportError(f"cannot load libxtrace: {error}") from None


_library = _load()


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    function = _library[f"xtrace_reader_{name}"]
    function.restype, function.argtypes = result, arguments
    return function


open = _declare("open", c_void_p, c_char_p, c_uint32)
close = _declare("close", None, c_void_p)
error = _declare("error", c_char_p, c_void_p)
fill = _declare("fill", c_size_t, c_void_p, POINTER(c_void_p), c_size_t, c_size_t)
run = _declare("run", POINTER(Run), c_void_p)
insn = _declare("insn", POINTER(Insn), c_void_p, c_uint32)
thread = _declare("thread", POINTER(Thread), c_void_p, c_uint32)
describe = _declare("describe", POINTER(Description), c_void_p, POINTER(Insn))

register = _library.xtrace_register
register.restype, register.argtypes = POINTER(c_char_p), [c_uint8]  # its name comes first
