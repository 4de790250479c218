"""Past their limit, stacks are folded and each function's figures stay exact."""

import random
from collections import Counter

import pytest
from call_stacks import stacks_of, tree_of
from harness import build, trace

OPERATIONS = 64


def figures_of(report):
    return {
        row["name"]: (row["calls"], row["instructions"], row["inclusive"])
        for row in report["calls"]["functions"]
    }


@pytest.mark.parametrize("options", [[], ["--mem"]], ids=["sparse", "pipeline"])
def test_a_recursion_a_million_deep(options):
    result = trace("--calls", *options, build("calls/deep.S"))
    assert "note:" in result.stderr and "recursion is folded" in result.stderr
    down = 4 * 1000000 - 2
    assert tree_of(result.report) == {
        "_start": (1, 6),
        "_start;down": (1000000, down),
        "_start;down;leaf": (1, 1),
    }
    assert figures_of(result.report) == {
        "_start": (1, 6, down + 7),
        "down": (1000000, down, down + 1),
        "leaf": (1, 1, 1),
    }


def model(runs):
    """What chains.S does. A jump to a function that is in the chain goes back to its frame."""
    calls, own, inclusive = Counter(), Counter(), Counter()
    for operations in runs:
        chain = []
        for name in ["run", *(f"op{number}" for number in operations), "done"]:
            calls[name] += chain[-1:] != [name]
            chain = chain[: chain.index(name)] if name in chain else chain
            chain.append(name)
            length = 1 if name == "done" else 2
            own[name] += length
            for frame in chain:
                inclusive[frame] += length
    calls["_start"], own["_start"] = 1, 10 + 3 * len(runs)
    inclusive["_start"] = own.total()
    return {name: (calls[name], own[name], inclusive[name]) for name in own}


@pytest.mark.parametrize("count, is_folded", [(300, False), (120000, True)])
def test_chains_of_tail_calls(count, is_folded, tmp_path):
    choices = random.Random(1).choices
    runs = [choices(range(OPERATIONS), k=8) for _ in range(count)]
    (tmp_path / "code").write_bytes(b"".join(bytes([*run, OPERATIONS]) for run in runs))
    with open(tmp_path / "code") as code:
        result = trace("--calls", build("calls/chains.S"), stdin=code)

    expected = model(runs)
    assert figures_of(result.report) == expected
    assert ("chains of tail calls are folded" in result.stderr) == is_folded
    own = Counter()
    for names, stack in stacks_of(result.report):
        own[names[-1]] += stack["instructions"]
        assert not is_folded or names[:-1] in [(), ("_start",), ("_start", "run")]
    assert own == {name: figures[1] for name, figures in expected.items()}
