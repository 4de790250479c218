"""--window, --simpoints and --by=window, and the gaps that run unrecorded."""

import gzip
import json
import lzma
import re

import pytest
from harness import ROOT, build, trace, xtrace

SHORT_PHASE, LONG_PHASE = 3 * 100 + 3, 3 * 10_000_000 + 3
# Overlapping, nested, adjacent, repeated and out of order.
WINDOWS = [(700, 400), (0, 5), (290, 30), (300, 500), (5, 2), (290, 30)]


@pytest.fixture
def short():
    return build("stream/long_phases.s", "-Wa,--defsym,ROUNDS=100")


@pytest.fixture
def long():
    return build("stream/long_phases.s")


def options_for(windows):
    return [f"--window={skip}:{length}" for skip, length in windows]


def rows(report, key="window"):
    return {row["name"]: row for row in report["by"][key]}


def reads(first, end, phase):
    """The offsets in the tables that long_phases.s reads in a range of its instructions."""
    places = (divmod(position, phase) for position in range(first, end))
    return [
        2048 * number + 8 * ((phase // 3 - 1 - (at - 3) // 3) % 256)
        for number, at in places
        if 2 <= at < phase - 1 and at % 3 == 0
    ]


def traced_reads(path):
    addresses = (
        int(line.split()[2], 16) for line in path.read_text().splitlines() if " R " in line
    )
    return [address - 0x402000 for address in addresses if address < 0x500000]


@pytest.fixture(params=["step", "cache", "replay"])
def source(request, short, tmp_path):
    """The last options for a run of the short program."""
    if request.param != "replay":
        return [f"--engine={request.param}", short]
    assert xtrace(f"--trace=xtr:{tmp_path}/all.xtr", short).returncode == 0
    return ["--replay", tmp_path / "all.xtr"]


def test_each_window_is_whole_and_the_total_counts_once(source, tmp_path):
    options = ["--footprint", "--by=window", f"--trace=pinatrace:{tmp_path}/%w"]
    report = trace(*options_for(WINDOWS), *options, *source).report
    assert report["instructions"] == 7 + 1100 - 290
    assert report["filters"] == ["--window=700:400,0:5,290:30,300:500,5:2,290:30"]
    for number, (skip, length) in enumerate(WINDOWS):
        alone = trace(f"--skip={skip}", f"--limit={length}", "--footprint", *source).report
        row = rows(report)[str(number)]
        assert (row["instructions"], row["footprint"]) == (length, alone["footprint"])
        assert traced_reads(tmp_path / str(number)) == reads(skip, skip + length, SHORT_PHASE)


@pytest.mark.parametrize("others", [[], ["--calls"], ["--by=region"], ["--cache-sim"]])
def test_windows_beside_other_breakdowns(source, others):
    options = ["--window=300:10", "--window=305:302", "--by=window", "--by=function", "--mem"]
    report = trace(*options, *others, *source).report
    assert {name: row["instructions"] for name, row in rows(report).items()} == {"0": 10, "1": 302}
    assert {name: row["instructions"] for name, row in rows(report, "function").items()} == {
        "phase0": 3,
        "phase1": 302,
        "_start": 2,
    }
    assert report["instructions"] == 307


def test_windows_count_what_passes_the_filters(source):
    options = ["--only-opcode=loop", "--window=95:10", "--window=350:10", "--by=function"]
    found = rows(trace(*options, *source).report, "function")
    assert {name: row["instructions"] for name, row in found.items()} == {
        "phase0": 5,
        "phase1": 5,
        "phase3": 10,
    }


@pytest.mark.parametrize(
    "kind", ["text", "champsim", "lackey", "regcount", "tejas,timer=0", "xtr", "text,values=1"]
)
def test_a_windows_trace_is_that_of_skip_and_limit(short, tmp_path, kind):
    def contents(path):
        if kind != "xtr":
            return path.read_bytes()
        return xtrace("--replay", path, "--trace=text:-", "--trace=tejas,timer=0:/dev/null").stdout

    windows = [(290, 30), (300, 500)]
    assert xtrace(*options_for(windows), f"--trace={kind}:{tmp_path}/w%w", short).returncode == 0
    for number, (skip, length) in enumerate(windows):
        xtrace(f"--skip={skip}", f"--limit={length}", f"--trace={kind}:{tmp_path}/alone", short)
        assert contents(tmp_path / f"w{number}") == contents(tmp_path / "alone") != ""


def test_a_windows_recording_lists_its_own_window(short, tmp_path):
    xtrace("--window=1:2", "--window=2:7", f"--trace=xtr:{tmp_path}/%w.xtr", short)
    report = trace("--replay", tmp_path / "1.xtr").report
    assert (report["instructions"], report["filters"]) == (7, ["--window=2:7"])


def test_a_trace_without_the_pattern_has_all_windows(short, tmp_path):
    result = xtrace(
        *options_for([(0, 9), (6, 9), (400, 9)]), f"--trace=pinatrace:{tmp_path}/t", short
    )
    assert traced_reads(tmp_path / "t") == reads(0, 15, SHORT_PHASE) + reads(400, 409, SHORT_PHASE)
    assert "%w in its name" in result.stderr


def test_windows_past_the_end(short, tmp_path):
    (tmp_path / "2.gz").write_text("from an earlier run")
    options = options_for([(0, 5), (1200, 100), (5000, 1)])
    result = trace(*options, "--by=window", f"--trace=text:{tmp_path}/%w.gz", short)
    assert [row["instructions"] for row in result.report["by"]["window"]] == [15, 5, 0]
    assert "window 1 has only 15 of its 100" in result.stderr
    assert "window 2 has only 0 of its 1" in result.stderr
    assert gzip.decompress((tmp_path / "2.gz").read_bytes()) == b""

    result = xtrace("--window=1215:1", short)
    assert result.returncode == 125 and "no window was reached" in result.stderr


def test_merge_and_diff_keep_the_windows(short, tmp_path):
    file = tmp_path / "one.json"
    file.write_text(json.dumps(trace("--window=0:5,3:9", "--by=window", short).report))
    merged = json.loads(xtrace("--format=json", "--merge", file, file).stdout)
    assert {name: row["instructions"] for name, row in rows(merged).items()} == {"0": 10, "1": 18}
    assert xtrace("--diff", "--fail-above=by.window.1.instructions:0", file, file).returncode == 0


def test_long_gaps_go_unrecorded_and_end_exactly(long, tmp_path):
    windows = [(LONG_PHASE - 20, 50), (4 * LONG_PHASE - 30, 30), (5 * LONG_PHASE // 2, 41)]
    result = trace("--debug=stats", *options_for(windows), f"--trace=pinatrace:{tmp_path}/%w", long)
    for number, (skip, length) in enumerate(windows):
        assert traced_reads(tmp_path / str(number)) == reads(skip, skip + length, LONG_PHASE)
    assert result.report["debug"]["cache"]["flushed"] == 2 * len(windows)


def test_values_are_there_after_a_gap(long, tmp_path):
    # From the `movzx` of the second phase's first round, where ecx is 10,000,000, or 0x989680.
    options = [f"--window={LONG_PHASE + 2}:3", f"--trace=xtr,values=1:{tmp_path}/%w.xtr"]
    assert xtrace(*options, long).returncode == 0
    text = xtrace("--replay", tmp_path / "0.xtr", "--trace=text,values=1:-").stdout
    assert re.search(r"ax=(0x)?0*80\b.*cx=(0x)?0*98967f\b", text, re.S)


def test_skip_goes_unrecorded_too(long):
    result = trace("--debug=stats", f"--skip={4 * LONG_PHASE - 1}", long)
    assert result.report["instructions"] == 4
    assert result.report["debug"]["cache"]["flushed"] == 2


def test_a_gap_in_a_real_program_loses_no_instruction():
    command = ["--clear-env", "sh", "-c", "i=0; while [ $i -lt 3000 ]; do i=$((i + 1)); done"]
    total = trace("--count", *command).report["instructions"]
    result = trace("--debug=stats", f"--skip={total - 1000}", *command)
    assert result.report["instructions"] == 1000 and result.report["debug"]["cache"]["flushed"]


def test_gaps_over_threads_and_processes():
    # Waiting takes a few instructions more or fewer from run to run.
    program = build("stream/busy_family.c")
    whole = rows(trace("--by=function", program).report, "function")
    work, finale = whole["work"]["instructions"], whole["finale"]["instructions"]
    result = trace("--debug=stats", f"--skip={work + finale // 2}", "--by=function", program)
    others = sum(row["instructions"] for row in whole.values()) - work - finale
    counted = rows(result.report, "function")["finale"]["instructions"]
    assert abs(counted - (finale - finale // 2 + others)) < 10_000
    assert result.report["complete"] and result.report["debug"]["cache"]["flushed"]

    windows = [(work // 4, 1000), (work // 2, 1000), (work // 2 + 500, 1000)]
    report = trace(*options_for(windows), "--by=window", program).report
    assert [row["instructions"] for row in report["by"]["window"]] == [1000] * 3
    assert report["complete"]


def test_a_region_that_begins_in_a_gap_is_known_after_it():
    program = build("stream/late_regions.c", f"-I{ROOT}/include")
    result = trace("--debug=stats", "--window=30M:100k", "--by=region", program)
    counts = {name: row["instructions"] for name, row in rows(result.report, "region").items()}
    assert counts["outer/inner"] > 99_000 and counts["outer/inner"] + counts["outer"] == 100_000
    assert result.report["debug"]["cache"]["flushed"] == 2


def test_simpoints_are_the_intervals_of_the_bbv_trace(source, tmp_path):
    (tmp_path / "points").write_text("7 0\n0 1\n3 3\n")
    option = f"--simpoints={tmp_path}/points,interval=100,warmup=20"
    result = trace(option, "--by=window", f"--trace=champsim:{tmp_path}/%w.xz", *source)
    assert result.report["filters"] == ["--simpoints", "--window=680:120,0:100,280:120"]
    sizes = [len(lzma.decompress((tmp_path / f"{n}.xz").read_bytes())) for n in range(3)]
    assert sizes == [120 * 64, 100 * 64, 120 * 64]


def test_simpoints_lie_in_the_first_thread(tmp_path):
    program = build("stream/busy_family.c")
    first = rows(trace("--by=thread", program).report, "thread")["0"]["instructions"]
    (tmp_path / "points").write_text(f"{first // 4 // 1000} 0\n{first * 3 // 4 // 1000} 1\n")
    options = [f"--simpoints={tmp_path}/points,interval=1k", f"--trace=lackey:{tmp_path}/%w"]
    report = trace(*options, "--by=function", "--by=thread", program).report
    assert {name: row["instructions"] for name, row in rows(report, "function").items()} == {
        "work": 1000,
        "finale": 1000,
    }
    assert list(rows(report, "thread")) == ["0"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0", "1", "points"]


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("--window=5", "takes SKIP:LENGTH"),
        ("--window=5:0", "takes SKIP:LENGTH"),
        ("--window=18446744073709551615:1", "takes SKIP:LENGTH"),
        (" ".join(["--window=1:1"] * 1001), "1000 windows at most"),
        ("--window=1:1 --limit=1", "cannot be used with --skip or --limit"),
        ("--window=1:1 --simpoints=points", "takes no --window"),
        ("--by=window", "needs --window"),
        ("--trace=text:%w", "%w is only for traces, with --window"),
        ("--window=1:1 -o %w", "a report has --by=window"),
        ("--window=1:1 --trace=text:%w --trace=lackey:0", "cannot both be written"),
        ("--window=1:1 --trace=xtr:%w --trace=xtr", "only once"),
        ("--window=1:1 --trace=text:%w -o 0", "would replace the trace"),
        ("--simpoints=gone", "cannot read gone"),
        ("--simpoints=weights", "weights:1: expected the numbers of an interval"),
        ("--simpoints=/dev/zero", "/dev/zero:1: expected"),
        ("--simpoints=/dev/null", "names no interval"),
        ("--simpoints=points,interval=0", "interval=N, above 0"),
    ],
    ids=lambda text: text[:40],
)
def test_refusals(short, tmp_path, options, complaint):
    (tmp_path / "points").write_text("1 0\n")
    (tmp_path / "weights").write_text("0.25 0\n")
    result = xtrace(*options.split(), short, cwd=tmp_path)
    assert result.returncode == 125 and complaint in result.stderr
