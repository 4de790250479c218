"""Lists the five instructions of a recording that write most often."""

import sys
from collections import Counter

import numpy as np
import xtrace

writes: Counter[int] = Counter()
with xtrace.Reader(sys.argv[1], [xtrace.Kind.WRITE]) as reader:
    for batch in reader:
        numbers, counts = np.unique(batch.instruction, return_counts=True)
        writes.update(dict(zip(numbers.tolist(), counts.tolist())))
    for number, count in writes.most_common(5):
        instruction = reader.instruction(number)
        print(count, instruction.function, instruction.disassembly)
