"""What plugins can ask for besides instructions and accesses, and loading one several times."""

import json
import re

import pytest
from harness import ROOT, TESTDATA, build, trace, xtrace

EXAMPLES = ROOT / "docs/examples"
BRANCHES = "XTRACE_WANTS(XTRACE_EVENT_BRANCH)"
INSTRUCTIONS = "XTRACE_WANTS(XTRACE_EVENT_INSTRUCTION)"
SIGNALS = "XTRACE_WANTS(XTRACE_EVENT_SIGNAL_ENTER)|XTRACE_WANTS(XTRACE_EVENT_SIGNAL_RETURN)"
STACKS = "XTRACE_WANTS_STACKS"


def plugin(source, *flags, include=ROOT / "include"):
    return f"--plugin={build(source, '-shared', '-fPIC', f'-I{include}', *flags)}"


def witness(*wants, tallies=False):
    return plugin("plugins/witness.c", f"-DWANTS={'|'.join(wants)}", *["-DTALLIES"] * tallies)


def seen(report):
    return {row: cells["count"] for row, cells in report["plugins"]["witness"]["seen"].items()}


@pytest.fixture(params=["step", "cache", "replay"])
def report_of(request, tmp_path):
    """Gives the report on a program, from each engine and from a recording."""

    def make(program, *options):
        if request.param != "replay":
            return trace(*options, program, engine=request.param).report
        assert xtrace(f"--trace=xtr:{tmp_path}/all.xtr", program).returncode == 0
        return trace(*options, "--replay", tmp_path / "all.xtr").report

    return make


@pytest.mark.parametrize("others", [[], ["--footprint", "--trace=text:/dev/null"]])
def test_branches_alone(report_of, others):
    # The distances follow from the lengths in sweep.s.
    assert seen(report_of(build("plugins/sweep.s"), witness(BRANCHES), *others)) == {
        "call +22 taken": 3,
        "ret -36 taken": 3,
        "jnz -7 taken": 2,
        "jnz -7 not taken": 1,
        "loop -7 taken": 45,
        "loop -7 not taken": 3,
    }


def test_the_example_predictor(report_of):
    # One counter, from 0: two misses to warm up, one at each loop's end, and one at the last jnz.
    predictor = plugin(EXAMPLES / "predictor.c")
    report = report_of(build("plugins/sweep.s"), f"{predictor},bits=0")
    assert report["plugins"]["predictor"] == {
        "branches": 51,
        "misses": 6,
        "miss_rate": pytest.approx(6 / 51, rel=1e-5),
    }


def test_a_real_program_has_the_branches_that_jumpmix_counts():
    report = trace(plugin(EXAMPLES / "predictor.c"), "--opcodes", "ls", "/").report
    mnemonics = report["opcodes"]["mnemonics"]
    assert report["plugins"]["predictor"]["branches"] == sum(
        row["instructions"] for name, row in mnemonics.items() if re.match("j(?!mp)|loop", name)
    )


@pytest.mark.parametrize(
    "wants, options, expected",
    [
        ([], [], {"enter 10": 2, "return": 2, "enter 12": 1}),
        ([], ["--calls"], {"enter 10": 2, "return": 2, "enter 12": 1}),
        ([], ["--skip=24", "--limit=10"], {"return": 1, "enter 10": 1}),
        (
            [STACKS],
            [],
            {"enter 10 _start;send": 2, "return _start;send": 2, "enter 12 _start;send": 1},
        ),
    ],
)
def test_signals(report_of, wants, options, expected):
    program = build("plugins/handlers.s")
    assert seen(report_of(program, witness(SIGNALS, *wants), *options)) == expected


def test_the_example_on_stacks(report_of):
    report = report_of(build("plugins/sweep.s"), plugin(EXAMPLES / "stacks.c"))
    assert report["plugins"]["stacks"]["written"] == {"_start": {"bytes": 4 * 8}}


def test_events_come_with_their_stack(report_of):
    report = report_of(build("plugins/sweep.s"), witness(INSTRUCTIONS, STACKS), "--by=function")
    assert seen(report) == {"kind 0 _start": 14, "kind 0 _start;sweep": 153}
    assert "calls" not in report


@pytest.mark.parametrize("options", [[], ["--inlined"]])
@pytest.mark.parametrize("tallies", [False, True])
def test_the_stacks_are_those_of_calls(options, tallies):
    command = ["sh", "-c", "trap : USR1; kill -USR1 $$; /bin/true"]
    wants = [STACKS] if tallies else [STACKS, INSTRUCTIONS]
    options = [*options, "--clear-env", "--only-opcode=call,ret,syscall"]
    rows = seen(trace(witness(*wants, tallies=tallies), *options, *command).report)
    folded = xtrace("--format=folded", "-o-", *options, *command).stdout.splitlines()
    assert len(rows) > 100
    assert {re.sub("^(tally|kind 0) ", "", row) + f" {n}" for row, n in rows.items()} == {*folded}


def test_a_plugin_of_the_first_release_sees_no_new_kinds(report_of):
    old = plugin("plugins/abi1/trusting.c", include=TESTDATA / "plugins/abi1")
    report = report_of(build("plugins/handlers.s"), old, witness(BRANCHES, SIGNALS), "--mem")
    assert report["plugins"]["trusting"] == {"instructions": 47, "writes": 5}
    assert seen(report)["return"] == 2


def test_new_kinds_change_no_trace_or_report(tmp_path):
    def outputs(*options):
        kinds = ["text", "sync", "tejas", "champsim", "pinatrace", "lackey", "regcount"]
        traces = [f"--trace={kind}:{tmp_path / kind}" for kind in kinds]
        report = trace("--footprint", *traces, *options, build("plugins/handlers.s")).report
        kinds = set(kinds) - {"sync", "tejas"}  # they have times
        return report["footprint"], [(tmp_path / kind).read_bytes() for kind in sorted(kinds)]

    assert outputs(witness(BRANCHES, SIGNALS, STACKS)) == outputs()


def test_each_copy_has_its_own_statics():
    old = plugin("plugins/abi1/trusting.c", include=TESTDATA / "plugins/abi1")
    report = trace(*(f"{old},n={n}" for n in range(3)), build("plugins/sweep.s")).report
    counts = {"instructions": 167, "writes": 4}
    assert report["plugins"] == {"trusting": counts, "trusting-2": counts, "trusting-3": counts}


def test_a_sweep_through_merge_and_diff(tmp_path):
    cache, sweep = plugin(EXAMPLES / "cache.c"), build("plugins/sweep.s")
    files = [tmp_path / "old.json", tmp_path / "new.json"]
    for file, ways in zip(files, (18, 16)):
        options = [f"{cache},sets=1,ways=17", f"{cache},sets=1,ways={ways}"]
        file.write_text(json.dumps(trace(*options, sweep).report))

    merged = json.loads(xtrace("--format=json", "--merge", files[1], files[1]).stdout)
    misses = {name: own["total"]["misses"] for name, own in merged["plugins"].items()}
    assert misses == {"cache": 2 * 18, "cache-2": 2 * 53}
    assert "--plugin=cache-2,sets=1,ways=16" in merged["filters"]
    for name, status in [("cache", 0), ("cache-2", 1)]:
        gate = f"--fail-above=plugins.{name}.total.misses:0"
        assert xtrace("--diff", gate, *files).returncode == status
    assert "events: Ir Dm Dm2\n" in xtrace("--format=callgrind", *options, sweep).stderr


def test_a_copy_has_its_own_ratios():
    predictor = plugin(EXAMPLES / "predictor.c")
    report = trace(f"{predictor},bits=0", f"{predictor},bits=8", build("plugins/sweep.s")).report
    first, second = report["plugins"].values()
    assert first["misses"] != second["misses"]
    assert second["miss_rate"] == pytest.approx(second["misses"] / 51, rel=1e-5)
