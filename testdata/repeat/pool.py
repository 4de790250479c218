"""A thread pool, whose results come in the order in which they are finished."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor, as_completed


def work(number):
    time.sleep(random.random() / 100)
    return number, sum(hash(str(i)) % 7 for i in range(20000))


with ThreadPoolExecutor(4) as pool:
    print([job.result() for job in as_completed([pool.submit(work, n) for n in range(12)])])
print({"a", "b", "c", "d"}, os.getpid(), os.cpu_count(), time.time())
