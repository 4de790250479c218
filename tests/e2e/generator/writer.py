"""The text of a program in the making, and random operands for it."""

import random
from dataclasses import dataclass

AREA = 512  # bytes of scratch memory, both next to the code and at LOW
LOW = 0x20000000
GUARD = LOW + 4096  # a page that cannot be accessed

SIZES = [8, 16, 32, 64]
WIDE_SIZES = SIZES[1:]
POINTER = {8: "byte", 16: "word", 32: "dword", 64: "qword", 128: "xmmword", 256: "ymmword"}
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()

# Registers go by their 64-bit names; `part` gives the narrower ones.
OLD_REGISTERS = ["rax", "rcx", "rdx", "rbx", "rbp", "rsi", "rdi"]
REGISTERS = OLD_REGISTERS + [f"r{number}" for number in range(8, 16)]


def part(register, size):
    if size == 64:
        return register
    if register[1].isdigit():
        return register + {32: "d", 16: "w", 8: "b"}[size]
    word = register[1:]
    return {32: "e" + word, 16: word, 8: word.removesuffix("x") + "l"}[size]


@dataclass
class Function:
    label: str
    cost: int
    pops: int  # bytes of arguments that its `ret` removes


class Writer:
    """`kinds` maps each function that can write a snippet to its weight. A snippet may change any
    register and the flags, and leaves rsp and the direction flag as it found them."""

    def __init__(self, seed, kinds):
        self.random = random.Random(seed)
        # Each program has favourites, so that rare snippets also come close together.
        self.kinds = {kind: weight * self.choice([0.2, 1, 1, 4]) for kind, weight in kinds.items()}
        self.copied = self.chance(1 / 3)  # to a far address, before it runs
        self.writable = self.chance(1 / 4)
        self.address_forms = "rip rip rip base sib index absolute stack addr32 fs fs_sib"
        self.lines = []
        self.functions = []
        self.cost = 0  # an estimate of the instructions that the text so far executes
        self.budget = 0  # what the snippet being written may cost
        self.labels = 0
        self.slots = 0

    def choice(self, options):
        return self.random.choice(options.split() if isinstance(options, str) else options)

    def chance(self, probability):
        return self.random.random() < probability

    def between(self, low, high):
        return self.random.randint(low, high)

    def emit(self, *lines):
        self.lines += lines
        self.cost += sum(not line.endswith(":") for line in lines)

    def block(self, budget):
        end = self.cost + budget
        while self.cost < end:
            self.budget = end - self.cost
            self.random.choices(list(self.kinds), list(self.kinds.values()))[0](self)

    def label(self):
        self.labels += 1
        return f"L{self.labels}"

    def slot(self):
        """A quadword that nothing else uses, and that is part of the printed state."""
        self.slots += 1
        return f"qword ptr [rip + slots + {8 * self.slots}]"

    def register(self, size=64):
        return part(self.choice(REGISTERS), size)

    def immediate(self, size):
        limit = 1 << size - 1
        edges = [0, 1, -1, limit - 1, -limit, self.between(-100, 100)]
        return self.choice(edges) if self.chance(0.3) else self.between(-limit, limit - 1)

    def memory(self, size, registers=REGISTERS):
        """An operand in scratch memory. Sets up its registers, without touching the flags."""
        return f"{POINTER[size]} ptr {self.address(registers)}"

    def address(self, registers=REGISTERS):
        offset = self.between(0, AREA - 64)
        base, index = self.random.sample(registers, 2)
        scale, steps = self.choice([1, 2, 4, 8]), self.between(-20, 20)
        shift = self.choice([0, self.between(-128, 127), self.between(-(2**20), 2**20)])
        junk = self.between(0, 2**31) << 32

        match self.choice(self.address_forms):
            case "rip":
                return f"[rip + area + {offset}]"
            case "base":
                self.emit(f"lea {base}, [rip + area{offset - shift:+}]")
                return f"[{base}{shift:+}]"
            case "sib":
                self.emit(f"lea {base}, [rip + area{offset - shift - steps * scale:+}]")
                self.emit(f"mov {index}, {steps}")
                return f"[{base} + {index} * {scale}{shift:+}]"
            case "index":
                self.emit(f"movzx {part(index, 32)}, {part(self.choice(registers[:4]), 8)}")
                return f"[{index} * 1 + {LOW + offset // 4}]"
            case "absolute":
                return f"ds:[{LOW + offset}]"
            case "stack":
                return f"[rsp - {self.between(40, 128)}]"
            case "addr32":
                self.emit(f"mov {base}, {junk | LOW + offset - shift - steps * scale}")
                self.emit(f"mov {index}, {junk | steps % 2**32}")
                return f"[{part(base, 32)} + {part(index, 32)} * {scale}{shift:+}]"
            case "fs":
                return f"fs:[{offset}]"
            case "fs_sib":
                self.emit(f"mov {base}, {offset - shift - steps * scale}", f"mov {index}, {steps}")
                return f"fs:[{base} + {index} * {scale}{shift:+}]"

    def operand(self, size):
        return self.memory(size) if self.chance(0.4) else self.register(size)
