"""Readers of the simulators' traces, which keep to the rules of the simulators' own."""

import re
import struct
from collections import namedtuple

STACK_POINTER, FLAGS, INSTRUCTION_POINTER = 6, 25, 26

Record = namedtuple("Record", "ip is_branch taken destinations sources stores loads")
Packet = namedtuple("Packet", "ip code target")


def champsim_records(data):
    """The records, with empty slots left out."""
    for ip, is_branch, taken, *slots in struct.iter_unpack("<QBB2B4B2Q4Q", data):
        fields = (slots[:2], slots[2:6], slots[6:8], slots[8:])
        yield Record(ip, is_branch, taken, *([slot for slot in field if slot] for field in fields))


def champsim_branch_type(record):
    """The type that ChampSim infers from the registers, or None."""
    if INSTRUCTION_POINTER not in record.destinations:
        return None
    writes_sp = STACK_POINTER in record.destinations
    sp, flags, ip = (n in record.sources for n in (STACK_POINTER, FLAGS, INSTRUCTION_POINTER))
    other = bool(set(record.sources) - {STACK_POINTER, FLAGS, INSTRUCTION_POINTER})
    if not (sp or flags or other):
        return "jump"
    if not (sp or flags or ip):
        return "indirect_branch"
    if ip and not (sp or writes_sp):
        return "conditional"
    if sp and ip and writes_sp and not flags:
        return "indirect_call" if other else "call"
    return "return" if sp and writes_sp and not ip else "other"


def check_tejas_text(text):
    """Fails on an instruction's text that would end Tejas or be misread by it."""
    assert len(text) < 64, text
    parts = re.fullmatch(r"((?:rep|repe|repne|lock) (?=\w+ ))?(\w+)(?: (.*))?", text)
    assert parts and parts[2] not in ("rep", "repe", "repne", "lock", "bnd", "notrack"), text
    assert not re.search(r",(?! \S)", text), text
    for address in re.findall(r"\[(.*?)\]", text):
        assert " " not in address and len(re.split("[+-]", address)) <= 3, text


def tejas_packets(text):
    """The packets after the thread's start. An instruction's target is its text."""
    first, *lines, last = text.split("\n")
    assert (first, last) == ("-1 36 0", "")
    for line in lines:
        ip, code, target = line.split(" ", 2)
        assert ip.isdigit() and (code == "27" or target.isdigit()), line
        yield Packet(int(ip), int(code), target if code == "27" else int(target))
