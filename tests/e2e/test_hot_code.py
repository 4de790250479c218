"""Code that is replaced after it has become part of its callers' hot paths."""

import pytest
from harness import build, trace

CALLS = 2 * 3_000_000  # of each version, by both threads
VERSIONS = [1, 2, 3, 4]


@pytest.mark.parametrize("way", ["store", "alias", "mprotect", "munmap", "mmap"])
def test_replaced_hot_code(way):
    program = build("engine/replaced_hot_code.c")
    traced = trace("--count", "--by=function", program, way, engine="cache")
    assert int(traced.stdout) == CALLS * sum(VERSIONS)

    rows = traced.report["by"]["function"]
    generated = sum(row["instructions"] for row in rows if row["name"] == "[jit]")
    assert generated == CALLS * sum(version + 3 for version in VERSIONS)
