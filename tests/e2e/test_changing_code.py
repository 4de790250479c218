"""Code that is replaced after the cache engine has translated it."""

import os

import pytest
from harness import build, lengthened, tool, trace, trace_with_stats

THREADS = 2
VERSIONS = [1, 2, 3, 4]


@pytest.mark.parametrize("way", ["store", "alias", "mprotect", "munmap", "mmap"])
def test_replaced_hot_code(way):
    program = build("engine/replaced_hot_code.c")
    for calls in lengthened(3_000_000):  # of each version, by each thread
        traced, stats = trace_with_stats("--count", "--by=function", program, way, str(calls))
        assert int(traced.stdout) == THREADS * calls * sum(VERSIONS)

        rows = traced.report["by"]["function"]
        generated = sum(row["instructions"] for row in rows if row["name"] == "[jit]")
        assert generated == THREADS * calls * sum(version + 3 for version in VERSIONS)
        if stats["promoted"]["fragments"]:
            break


STORES = [
    "plain",
    "far",
    "indexed",
    "moved_base",
    "vector",
    "pushed",
    "stacked",
    "popped",
    "swapped",
    "string",
]


@pytest.mark.parametrize("way", [*STORES, "alias", "file", "thread"])
def test_a_hot_loop_runs_what_is_stored_into_it(way):
    program = build("engine/patched_loop.c")
    for rounds in lengthened(10_000_000):
        traced, stats = trace_with_stats("--count", program, way, str(rounds))
        assert traced.stdout == "0\n"
        if stats["promoted"]["fragments"]:
            break


def test_a_preempted_thread_leaves_code_that_has_been_replaced():
    def keep_to_one_cpu():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    program = build("engine/waiting_thread.c")
    assert trace(program, engine="cache", preexec_fn=keep_to_one_cpu).stdout == "ok\n"


@pytest.mark.parametrize("ends_with_exec", [False, True])
def test_code_that_is_changed_in_its_file_is_flagged(ends_with_exec):
    arguments = [tool("true")] if ends_with_exec else []
    traced = trace(build("engine/rewritten_file.c"), *arguments, engine="cache")
    assert traced.stderr.count("was changed through its file") == 1
    assert not traced.report["complete"]
