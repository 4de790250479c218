"""A replay gives what the live run gave, with the program's files gone."""

import gzip
import json
import os
import re
import shutil
import time

import pytest
from harness import TESTDATA, XTRACE, build, cpu_has, run, start, tool, trace, xtrace

REPORTS = "--regs --branches --mem --opcodes --flops --sync --footprint".split()
BREAKDOWNS = [f"--by={key}" for key in ("function", "line", "module", "thread", "process")]
TRACES = "text regcount leave sync tejas champsim pinatrace lackey bbv,interval=1k".split()

# Threads, children, execs, signals, code that changes, and a library that replaces another.
PROGRAMS = [
    "recordings/sample.s",
    "counts/every_access.s",
    "counts/every_branch.s",
    "reports/family.c",
    "behaviour/coroutines.c",
    "behaviour/dlclose_same_address.c",
    "behaviour/exec_from_thread.c",
    "behaviour/rep_fault_resume.c",
    "behaviour/smc_next_instruction.c",
    "behaviour/smc_rwx.c",
    "behaviour/vfork_shares_memory.c",
]


def outputs(folder, *arguments, traces=TRACES, **options):
    """Runs xtrace for every report and trace, and returns the contents of the files by name."""
    folder.mkdir()
    asked = [f"--trace={kind}:{folder}/{kind.split(',')[0]}.out" for kind in traces]
    report = ["--format=json", "-o", folder / "report", *REPORTS, *BREAKDOWNS]
    result = xtrace(*asked, *report, *arguments, **options)
    assert (folder / "report").exists(), result.stderr
    files = {file.name: file.read_bytes() for file in folder.iterdir()}
    return files | {"report": json.loads(files["report"])}


def assert_same(live, replayed):
    assert replayed["report"] == live["report"]
    assert live["report"]["instructions"] > 0
    assert [name for name in live | replayed if live.get(name) != replayed.get(name)] == []


def record(folder, *arguments, **options):
    recording = folder / "run.xtr"
    return recording, trace(f"--trace=xtr:{recording}", *arguments, status=None, **options).report


@pytest.mark.parametrize("source", PROGRAMS)
def test_every_report_and_trace(source, tmp_path):
    program = shutil.copy(build(source, "-g"), tmp_path)
    recording = tmp_path / "run.xtr"
    live = outputs(tmp_path / "live", f"--trace=xtr:{recording}", program)
    os.remove(program)
    assert_same(live, outputs(tmp_path / "replayed", "--replay", recording))


@pytest.mark.parametrize("source", ["recordings/sample.s", "traces/vectors.s"])
def test_of_either_engine(source, engine, tmp_path):
    if "vectors" in source and not cpu_has("avx2"):
        pytest.skip("no AVX2")
    recording = tmp_path / "run.xtr"
    live = outputs(tmp_path / "live", f"--trace=xtr:{recording}", build(source), engine=engine)
    assert live["report"]["engine"] == engine
    assert_same(live, outputs(tmp_path / "replayed", "--replay", recording))


@pytest.mark.parametrize("kind", ["xtr", "xtr,values=1"])
@pytest.mark.parametrize("source", ["counts/every_access.s", "behaviour/rep_fault_resume.c"])
def test_counts_beside_a_recording_alone(source, kind, tmp_path):
    """The engine then counts for itself, and the replay counts the path records."""
    reports = ["--regs", "--branches", "--mem", "--opcodes"]
    live = trace(*reports, f"--trace={kind}:{tmp_path}/run.xtr", build(source)).report
    assert live["instructions"] and trace(*reports, "--replay", tmp_path / "run.xtr").report == live


def test_a_threads_first_executions_beside_a_recording_alone(tmp_path):
    reports, program = ["--regs", "--by=thread"], build("behaviour/vfork_shares_memory.c")
    live = trace(*reports, f"--trace=xtr:{tmp_path}/run.xtr", program).report
    assert len(live["by"]["thread"]) == 2
    assert trace(*reports, "--replay", tmp_path / "run.xtr").report == live


def test_every_pthread_call_has_its_times(tmp_path):
    """Returns that end no such call are recorded without one."""
    began = time.time_ns()
    program = build("stream/pthread_calls.c", "-pthread")
    xtrace(f"--trace=xtr:{tmp_path}/run.xtr", program)
    text = xtrace("--trace=sync:-", "--replay", tmp_path / "run.xtr").stdout
    times = [int(stamp) for stamp in re.findall(r" --(\d+)", text)]
    assert len(times) > 20 and all(
        began - 10**9 < stamp < time.time_ns() + 10**9 for stamp in times
    )


def test_a_stock_program_in_many_chunks(tmp_path):
    (tmp_path / "input").write_bytes(XTRACE.read_bytes()[:30000])
    recording = tmp_path / "run.xtr"
    command = [tool("gzip"), "-k", tmp_path / "input"]
    live = outputs(tmp_path / "live", f"--trace=xtr:{recording}", *command, traces=["pinatrace"])
    assert gzip.decompress((tmp_path / "input.gz").read_bytes()) == XTRACE.read_bytes()[:30000]
    assert_same(live, outputs(tmp_path / "replayed", "--replay", recording, traces=["pinatrace"]))


def test_callgrind_format(tmp_path):
    program = shutil.copy(build("recordings/secret.c"), tmp_path)
    asked = ["--regs", "--branches", "--mem", "--format=callgrind", "-o", "-"]
    live = xtrace(*asked, "--trace=xtr", program, "abcd", cwd=tmp_path)
    os.remove(program)
    assert "secret.c" in live.stdout
    assert xtrace(*asked, "--replay", "xtrace.xtr", cwd=tmp_path).stdout == live.stdout


SELECTIONS = [
    ("recordings/secret.c", "--skip=123457 --limit=10k"),
    ("recordings/secret.c", "--only-function=look_up --only-function=compare_early"),
    ("recordings/secret.c", "--only-module=secret --only-opcode=j*,movzx --limit=5k"),
    ("recordings/secret.c", "--only-function=memset --only-function=strlen"),
    ("recordings/sample.s", "--only-function=touch_alias"),
    ("recordings/sample.s", "--marks"),
    ("recordings/sample.s", "--rep=each --skip=65 --limit=1"),  # the middle round
    ("recordings/sample.s", "--rep=each --skip=65 --limit=7"),
]


@pytest.mark.parametrize(("source", "filters"), SELECTIONS)
def test_filters_before_or_after(source, filters, tmp_path):
    command = [build(source), "abcd"]
    whole, part, cut = (tmp_path / f"{name}.xtr" for name in ("whole", "part", "cut"))
    live = outputs(tmp_path / "live", f"--trace=xtr:{part}", *filters.split(), *command)
    assert_same(live, outputs(tmp_path / "part", "--replay", part))

    xtrace(f"--trace=xtr:{whole}", *command)
    later = outputs(tmp_path / "later", "--replay", whole, f"--trace=xtr:{cut}", *filters.split())
    assert_same(later, outputs(tmp_path / "cut", "--replay", cut))
    assert xtrace("--diff", part, cut).returncode == 0
    for key in "instructions", "regcount", "jumpmix", "memaccess", "filters":
        assert later["report"][key] == live["report"][key]


def test_rounds_are_counted_as_recorded_unless_told(tmp_path):
    recording, live = record(tmp_path, "--rep=each", build("recordings/sample.s"))
    once = trace("--replay", recording, "--rep=once").report
    assert trace("--replay", recording).report["instructions"] == live["instructions"]
    assert (once["instructions"], once.get("filters", [])) == (live["instructions"] - 2, [])


def test_through_a_fifo(tmp_path):
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    with start([XTRACE, "--count", "--format=json", "--replay", fifo]) as reader:
        live = trace("--count", f"--trace=xtr:{fifo}", tool("ls")).report
        assert json.loads(reader.communicate()[0]) == live


def test_a_failure_to_start_keeps_the_old_recording(tmp_path):
    recording = shutil.copy(TESTDATA / "recordings/version1.xtr", tmp_path / "xtrace.xtr")
    assert xtrace("--trace=xtr", "no-such-program", cwd=tmp_path).returncode == 127
    assert run(["cmp", recording, TESTDATA / "recordings/version1.xtr"]).returncode == 0


def test_a_full_disk_leaves_the_program_unharmed():
    result = xtrace("--trace=xtr:/dev/full", tool("echo"), "hello")
    assert (result.returncode, result.stdout) == (125, "hello\n")
    assert result.stderr.count("No space left on device") == 1


def test_a_filter_that_matches_nothing_leaves_no_good_recording(tmp_path):
    asked = ["--trace=xtr", "--only-function=absent", build("recordings/sample.s")]
    assert xtrace(*asked, cwd=tmp_path).returncode == 125
    assert not trace("--replay", tmp_path / "xtrace.xtr").report["complete"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--replay a.xtr true", "runs no program"),
        ("--replay a.xtr --replay b.xtr", "only once"),
        ("--replay a.xtr --engine=step", "not for a recording"),
        ("--replay a.xtr --merge", "only one of"),
        ("--replay a.xtr", "cannot read a.xtr"),
        ("--trace=xtr:a.xtr.gz true", "compressed already"),
        ("--trace=xtr:a --trace=xtr:b true", "only once"),
        ("--diff a.xtr b.xtr --mem", "no report"),
        ("--diff a.xtr b.xtr --format=csv", "text or json"),
        ("--diff a.xtr b.xtr --fail-above=1", "JSON reports"),
    ],
)
def test_wrong_use(arguments, complaint, tmp_path):
    result = xtrace(*arguments.split(), cwd=tmp_path)
    assert result.returncode == 125 and complaint in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "arguments",
    [
        "--replay xtrace.xtr --trace=xtr",
        "--replay xtrace.xtr --trace=lackey:link",
        "--replay xtrace.xtr -o ./xtrace.xtr",
        "--replay xtrace.xtr -o link",
        "--diff xtrace.xtr xtrace.xtr -o link",
    ],
)
def test_no_output_replaces_the_recording(arguments, tmp_path):
    sample = TESTDATA / "recordings/version1.xtr"
    shutil.copy(sample, tmp_path / "xtrace.xtr")
    (tmp_path / "link").symlink_to("xtrace.xtr")
    result = xtrace(*arguments.split(), cwd=tmp_path)
    assert result.returncode == 125 and "would replace" in result.stderr
    assert (tmp_path / "xtrace.xtr").read_bytes() == sample.read_bytes()
