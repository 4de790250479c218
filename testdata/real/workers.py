"""Threads, and a pool of forked processes."""

import multiprocessing
import sys
from concurrent.futures import ThreadPoolExecutor


def squares(count):
    return sum(i * i for i in range(count))


with ThreadPoolExecutor(3) as threads:
    print(list(threads.map(squares, [10000, 20000, 30000])))
with multiprocessing.get_context("fork").Pool(2) as processes:
    print(processes.map(squares, [10, 200, 3000]))
sys.exit(3)
