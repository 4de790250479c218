"""Reads the recordings that `xtrace --trace=xtr` writes, as batches of NumPy arrays.

    with xtrace.Reader("app.xtr", xtrace.ACCESSES) as reader:
        for batch in reader:
            print(batch.address[batch.kind == xtrace.Kind.WRITE])
"""

from __future__ import annotations

import ctypes
import enum
import itertools
import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library

__all__ = [
    "ACCESSES",
    "INSTRUCTIONS",
    "VALUES",
    "Batch",
    "Branch",
    "Instruction",
    "Kind",
    "Reader",
    "RecordingError",
    "Run",
    "Thread",
    "register_name",
]


class RecordingError(Exception):
    """The file cannot be read, is no recording, or is damaged or cut from here on."""


class Kind(enum.IntEnum):
    """What an event is. An instruction's accesses follow it."""

    INSTRUCTION = 0
    READ = 1
    WRITE = 2
    PREFETCH = 3
    THREAD_START = 4
    THREAD_END = 5
    BRANCH = 8  # a jump, call or return, for readers that want no other instructions
    SIGNAL_ENTER = 9  # `address` is the signal's number
    SIGNAL_RETURN = 10
    DATA = 11  # the bytes of the access before it
    REGISTER = 12  # one that the instruction has written


INSTRUCTIONS = (Kind.INSTRUCTION,)
ACCESSES = (Kind.READ, Kind.WRITE)
VALUES = (Kind.DATA, Kind.REGISTER)  # for a recording made with values=1


class Branch(enum.IntEnum):
    """How an instruction passes control on."""

    NONE = 0
    CALL = 1
    INDIRECT_CALL = 2
    BRANCH = 3  # a direct jump, conditional or not
    INDIRECT_BRANCH = 4
    SYSCALL = 5
    RETURN = 6


@dataclass(frozen=True, eq=False)
class Batch:
    """Events, as arrays of one length that are yours to keep. Each thread's are in its order."""

    address: NDArray[np.uint64]  # of an access; or where a branch leads, even if it is not taken
    size: NDArray[np.uint32]  # of an access or a value, in bytes
    kind: NDArray[np.uint8]  # a Kind
    taken: NDArray[np.bool_]  # of a branch
    ip: NDArray[np.uint64]  # the instruction's address
    instruction: NDArray[np.uint32]  # its number, for Reader.instruction
    thread: NDArray[np.uint32]  # a number, for Reader.thread
    operand: NDArray[np.uint8]  # which of the memory operands; or a number for register_name
    # A row of 64 for each event: a value's first bytes, then zeros. Empty unless values are read.
    bytes: NDArray[np.uint8]

    @property
    def value(self) -> NDArray[np.uint64]:
        """The first eight of each event's `bytes`, as a number."""
        if not self.bytes.size:
            raise ValueError("the reader was not asked for values")
        return self.bytes.view(np.uint64)[:, 0]

    def __len__(self) -> int:
        return len(self.kind)


# Of Batch's fields before `bytes`, which are in the order of enum xtrace_field.
_TYPES = (np.uint64, np.uint32, np.uint8, np.bool_, np.uint64, np.uint32, np.uint32, np.uint8)
_ROW_BYTES = 64


@dataclass(frozen=True)
class Instruction:
    address: int
    code: bytes
    mnemonic: str
    disassembly: str
    branch: Branch
    conditional: bool
    module: str
    offset: int  # in the module's file
    function: str
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Thread:
    tid: int
    process: int  # a number, from 0
    pid: int
    executable: str


@dataclass(frozen=True)
class Run:
    """The recorded run. The last four fields are known once the batches have run out."""

    command: tuple[str, ...]
    filters: tuple[str, ...]  # the options that chose what was recorded
    start_time_ns: int  # as time.time_ns() gives it
    exit_code: int | None
    exit_signal: int | None
    complete: bool
    lacks_masks: bool  # the file is too old to hold masks, so masked operands were given whole


def register_name(number: int | np.integer[Any]) -> str:
    """Of a register event's `operand`, such as "rax". Raises IndexError if it names none."""
    if not 0 <= int(number) < 256 or not (found := _library.register(int(number))):
        raise IndexError(f"there is no register {number}")
    return str(found[0].decode())


def _texts(array: Any) -> tuple[str, ...]:
    items = (array[index] for index in itertools.count())
    return tuple(map(os.fsdecode, itertools.takewhile(lambda item: item is not None, items)))


class Reader:
    """An iterator over a recording's events of some kinds, in batches of up to `batch_size`.

    A faulty file gives all that comes before the fault, and then raises RecordingError. Readers in
    different threads work in parallel.
    """

    def __init__(
        self,
        path: str | bytes | os.PathLike[str] | os.PathLike[bytes],
        kinds: Iterable[Kind] = INSTRUCTIONS + ACCESSES,
        *,
        batch_size: int = 1 << 15,
    ) -> None:
        name = os.fsencode(path)
        if b"\0" in name:
            raise ValueError("the path has a null byte")
        if batch_size < 1:
            raise ValueError("batch_size must be 1 or more")
        wanted = {Kind(kind) for kind in kinds}
        self._has_values = not wanted.isdisjoint(VALUES)
        self._batch_size = batch_size
        self._lock = threading.Lock()
        self._handle = _library.open(name, sum(1 << kind for kind in wanted))
        self._close = weakref.finalize(self, _library.close, self._handle)
        self._close.atexit = False  # a daemon thread may still be reading then
        try:
            self._raise_any_error()
        except RecordingError:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._close()

    def __enter__(self) -> Reader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Reader:
        return self

    def __next__(self) -> Batch:
        arrays: list[NDArray[Any]] = [np.empty(self._batch_size, type) for type in _TYPES]
        arrays.append(np.empty((self._batch_size, _ROW_BYTES * self._has_values), np.uint8))
        places = (array.ctypes.data if array.size else None for array in arrays)
        pointers = (ctypes.c_void_p * len(arrays))(*places)
        with self._in_use():
            count = _library.fill(self._handle, pointers, len(arrays), self._batch_size)
            if not count:
                self._raise_any_error()
                raise StopIteration
        return Batch(*(array[:count] for array in arrays))

    @property
    def run(self) -> Run:
        with self._in_use():
            run = _library.run(self._handle).contents
            return Run(
                command=_texts(run.command),
                filters=_texts(run.filters),
                start_time_ns=run.start_time,
                exit_code=run.exit_code if run.exit_code >= 0 else None,
                exit_signal=run.exit_signal or None,
                complete=run.complete,
                lacks_masks=run.lacks_masks,
            )

    def instruction(self, number: int | np.integer[Any]) -> Instruction:
        """Raises IndexError if the reader has not come to an instruction with that number."""
        with self._in_use():
            insn = self._find(_library.insn, "instruction", number)
            if not (described := _library.describe(self._handle, insn)):
                raise MemoryError
            op, description = insn.op.contents, described.contents
            return Instruction(
                address=insn.address,
                code=bytes(op.bytes[: op.length]),
                mnemonic=op.mnemonic.decode(),
                disassembly=description.disassembly.decode(),
                branch=Branch(op.branch),
                conditional=op.conditional,
                module=os.fsdecode(insn.module.contents.path),
                offset=insn.offset,
                function=os.fsdecode(description.function),
                file=os.fsdecode(description.file) if description.file else None,
                line=description.line or None,
            )

    def thread(self, number: int | np.integer[Any]) -> Thread:
        """Raises IndexError if the reader has not come to a thread with that number."""
        with self._in_use():
            thread = self._find(_library.thread, "thread", number)
            process = thread.process.contents
            return Thread(thread.tid, process.number, process.pid, os.fsdecode(process.path))

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._lock:
            if not self._close.alive:
                raise ValueError("the reader is closed")
            yield

    def _find(self, function: Any, what: str, number: int | np.integer[Any]) -> Any:
        if not 0 <= int(number) < 1 << 32 or not (found := function(self._handle, int(number))):
            raise IndexError(f"there is no {what} {number} so far")
        return found.contents

    def _raise_any_error(self) -> None:
        if error := _library.error(self._handle):
            raise RecordingError(os.fsdecode(error))
