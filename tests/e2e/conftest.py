"""Session set-up, and the fixtures that several files use."""

import ctypes
import hashlib
import os
import shutil
import signal
import tempfile
from collections import Counter

import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402

MESON_SKIP = 77
PTRACE_TRACEME = 0
SLOW_TIMEOUT = 2 * 3600
SAMPLE_SIZE = 4
TOO_LONG_TO_SAMPLE = {"test_cpython_suite", "test_one_distinct_report_and_output"}


def ptrace_allowed():
    ptrace = ctypes.CDLL(None).ptrace
    child = os.fork()
    if child == 0:
        os._exit(ptrace(PTRACE_TRACEME, 0, None, None) != 0)
    return os.waitpid(child, 0)[1] == 0


def pytest_configure(config):
    # nohup and a shell's background jobs ignore these, and the programs under test would too.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    if hasattr(config, "workerinput"):
        return
    if not ptrace_allowed():
        pytest.exit("ptrace is denied here", returncode=MESON_SKIP)
    # Parallel workers inherit the variable, and so share the programs that any of them builds.
    programs = os.environ[harness.PROGRAMS_VARIABLE] = tempfile.mkdtemp(prefix="xtrace-programs-")
    os.chmod(programs, 0o755)
    config.add_cleanup(lambda: shutil.rmtree(programs))


@pytest.fixture(params=harness.ENGINES)
def engine(request):
    """Runs the test once for each engine."""
    return request.param


@pytest.fixture
def loop():
    """A program of 46 instructions."""
    return harness.build("counts/register_loop.s")


@pytest.fixture
def probe():
    """A program that shows what it was started with, or ends as it is told."""
    return harness.build("reports/probe.c")


def differences(left, right, path=""):
    if isinstance(left, dict) and isinstance(right, dict):
        for key in left | right:
            yield from differences(left.get(key), right.get(key), f"{path}.{key}")
    elif left != right:
        yield f"{path}: {left!r} != {right!r}"


def pytest_assertrepr_compare(op, left, right):
    """Names the values in which two reports differ, however deep they lie."""
    if op == "==" and isinstance(left, dict) and isinstance(right, dict):
        return ["the two differ in", *differences(left, right)]
    return None


def shuffled(items, seed):
    return sorted(items, key=lambda item: hashlib.sha256((seed + item.nodeid).encode()).digest())


def sample(items, seed):
    """A few of the tests. It has one case of a function at most, since some take a minute each."""
    chosen = {}
    for item in shuffled(items, seed):
        if item.originalname not in TOO_LONG_TO_SAMPLE:
            chosen.setdefault(item.function, item)
    return list(chosen.values())[:SAMPLE_SIZE]


def surplus_cases(items, most):
    """All but so many cases of each function. The same ones stay, and stepping goes first."""
    cases = {}
    for item in sorted(shuffled(items, ""), key=lambda item: "step" in item.name):
        cases.setdefault(item.function, []).append(item)
    return {item for each in cases.values() for item in each[most:]}


def unsampled_cases(items, seed):
    """The cases of tests that are marked `sampled(N)`, but for N of each."""
    seen, left_out = Counter(), set()
    for item in shuffled(items, seed):
        seen[item.function] += 1
        if (mark := item.get_closest_marker("sampled")) and seen[item.function] > mark.args[0]:
            left_out.add(item)
    return left_out


def pytest_collection_modifyitems(config, items):
    slow = [item for item in items if item.get_closest_marker("slow")]
    left_out = set()
    for item in slow:
        item.add_marker(pytest.mark.timeout(SLOW_TIMEOUT))
    if seed := os.environ.get("XTRACE_SLOW_SAMPLE"):
        left_out |= set(slow) - set(sample(slow, seed))
        left_out |= unsampled_cases([item for item in items if item not in slow], seed)
    if most := os.environ.get("XTRACE_CASES_EACH"):
        left_out |= surplus_cases(set(items) - set(slow) - left_out, int(most))
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
