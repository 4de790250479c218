"""Reads the call stacks of a report, and those that a test program's comments promise."""

import re
from collections import Counter

from harness import TESTDATA, trace, xtrace

# The ways through the code. All must give the same stacks.
WAYS = {
    "sparse": ["--engine=cache"],
    "stepped": ["--engine=step"],
    "pipeline": ["--engine=cache", "--mem"],
    "replayed": None,
}


def trace_calls(way, folder, *command, **options):
    """The report of --calls, made in one of the WAYS. It has passed `check_sums`."""
    if way == "replayed":
        recorded = xtrace(f"--trace=xtr:{folder}/run.xtr", *command, **options)
        assert recorded.returncode == 0, recorded.stderr
        result = trace("--calls", "--replay", f"{folder}/run.xtr")
    else:
        result = trace("--calls", *WAYS[way], *command, **options)
    assert "xtrace: warning" not in result.stderr
    check_sums(result.report)
    return result.report


def stacks_of(report):
    """Each entry of calls.stacks, with the names of its frames from the outermost on."""
    named = []
    for stack in report["calls"]["stacks"]:
        above = () if stack["parent"] is None else named[stack["parent"]][0]
        named.append(((*above, stack["name"]), stack))
    return named


def tree_of(report):
    """{"outer;inner": (calls, self count)}"""
    return {";".join(names): (s["calls"], s["instructions"]) for names, s in stacks_of(report)}


def shape_of(report, functions):
    """{"outer;inner": calls}, as if there were no frames but those of the named functions."""
    shape = Counter()
    for names, stack in stacks_of(report):
        if names[-1] in functions:
            shape[";".join(name for name in names if name in functions)] += stack["calls"]
    return dict(shape)


def promised(source):
    """The figures of each `stack:` comment in a source file."""
    lines = re.findall(r"^// stack: (\S+) (.+)$", (TESTDATA / source).read_text(), re.M)
    return {stack: tuple(map(int, figures.split())) for stack, figures in lines}


def check_sums(report):
    """Works out every figure that follows from the self counts and calls of unfolded stacks."""
    stacks = report["calls"]["stacks"]
    assert sum(stack["instructions"] for stack in stacks) == report["instructions"]

    below = [stack["instructions"] for stack in stacks]
    for index, stack in reversed(list(enumerate(stacks))):
        assert stack["inclusive"] == below[index]
        if stack["parent"] is not None:
            below[stack["parent"]] += below[index]

    calls, own, inclusive, on_stack = Counter(), Counter(), Counter(), []
    for stack in stacks:
        function = stack["name"], stack["module"]
        above = frozenset() if stack["parent"] is None else on_stack[stack["parent"]]
        on_stack.append(above | {function})
        calls[function] += stack["calls"]
        own[function] += stack["instructions"]
        inclusive[function] += 0 if function in above else stack["inclusive"]
    assert {
        (row["name"], row["module"]): (row["calls"], row["instructions"], row["inclusive"])
        for row in report["calls"]["functions"]
    } == {function: (calls[function], own[function], inclusive[function]) for function in own}
