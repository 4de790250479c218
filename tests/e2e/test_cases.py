"""The cases of testdata/: programs with known counts, and programs that check themselves."""

import json

import pytest
from harness import ENGINES, TESTDATA, build, counts, part_like, run, trace

COUNTS = sorted((TESTDATA / "counts").glob("*.s"))
BEHAVIOUR = sorted([*TESTDATA.glob("behaviour/*.c"), *TESTDATA.glob("behaviour/*.cpp")])


def each(sources):
    return pytest.mark.parametrize("source", sources, ids=lambda source: source.stem)


def depends_on_timing(source):
    return "\n// counts: vary" in source.read_text()


def trace_self_check(source, engine):
    result = trace(build(source), engine=engine)
    assert result.stdout == "ok\n"
    assert result.report["complete"]
    assert result.report["instructions"] > 1000
    return result.report


@each(COUNTS)
def test_counts_follow_from_the_source(source, engine):
    expected = json.loads(source.with_suffix(".json").read_text())
    assert part_like(trace(build(source), engine=engine).report, expected) == expected


@each(COUNTS)
def test_engines_agree(source):
    stepped, cached = (trace(build(source), engine=name).report for name in ("step", "cache"))
    assert counts(cached) == counts(stepped)


@pytest.mark.sampled(8)
@each(BEHAVIOUR)
def test_behaviour_and_counts_are_the_same_on_every_engine(source):
    assert run([build(source)]).stdout == "ok\n", "the case fails even untraced"
    first, *others = (counts(trace_self_check(source, engine)) for engine in ENGINES)
    if not depends_on_timing(source):
        assert others == [first] * len(others)
