"""--repeatable on small programs: what it fixes, what it names, and what it goes with."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess

import pytest
from harness import ENGINES, ROOT, TESTDATA, XTRACE, build, cpu_has, run, start, tool, trace, xtrace
from repeats import comparable

pytestmark = pytest.mark.skipif(not cpu_has("avx2"), reason="the CPU is below x86-64-v3")

WAITS = (
    "spin conditions pipes polls timers timer_descriptor signals owned_mutexes processes files"
).split()


def repeat(*arguments, seed=0, **options):
    return trace(f"--repeatable={seed}", "--clear-env", *arguments, **options)


def outcome(*arguments, **options):
    result = repeat(*arguments, **options)
    return comparable(result.report) | {"stdout": result.stdout}


def race(rounds):
    return build("repeat/race.c"), str(rounds)


def test_every_machine_gives_the_committed_count(engine, tmp_path):
    """The figures are one machine's, so this holds each other machine to that one."""
    expected = json.loads((TESTDATA / "repeat/sources.json").read_text())
    shutil.copy(build("repeat/sources.s"), tmp_path)
    result = repeat("./sources", engine=engine, cwd=tmp_path)
    printed = os.fsencode(result.stdout).hex()
    assert {"hash": printed, "instructions": result.report["instructions"]} == expected
    assert result.report["repeatable"] == {"seed": 0, "unfixed": []}
    assert result.report["isa"]["level"] == "x86-64-v3"


def test_the_machine_is_the_documented_one():
    script = (
        "date -u +%F; nproc; getconf _NPROCESSORS_ONLN; echo $$; ulimit -s; sleep 1d; date -u +%F"
    )
    result = repeat(tool("sh"), "-c", script)
    assert result.stdout.split() == ["2036-07-18", "2", "2", "5000003", "8192", "2036-07-19"]


def test_the_seed_picks_the_random_bytes():
    command = tool("od"), "-An", "-N16", "/dev/urandom"
    first, again, other = (repeat(*command, seed=seed).stdout for seed in (7, 7, 8))
    assert first == again != other


def test_a_race_ends_alike_in_both_engines():
    stepped, cached = (outcome("--by=thread", *race(1000), engine=name) for name in ENGINES)
    assert cached == stepped
    assert int(cached["stdout"].split()[0]) < 3 * 1000, "no update was lost"


def test_each_seed_has_its_own_schedule():
    outputs = [repeat(*race(1000000), seed=seed).stdout for seed in (1, 2, 3, 1)]
    assert len(set(outputs)) == 3 and outputs[0] == outputs[3]


@pytest.mark.parametrize("way", WAITS)
def test_waits_end_at_the_same_instruction_in_both_engines(way, tmp_path):
    program = build("repeat/waits.c")
    stepped, cached = (outcome(program, way, engine=name, cwd=tmp_path) for name in ENGINES)
    if cached["repeatable"]["unfixed"] == ["a timerfd"]:
        pytest.skip("pidfd_getfd is denied here")
    assert cached == stepped
    assert "ok after" in cached["stdout"]
    assert cached["complete"] and cached["repeatable"]["unfixed"] == []


def test_a_deadlock_is_explained_and_ended():
    result = repeat(build("repeat/waits.c"), "deadlock", status=-signal.SIGKILL)
    mutexes = result.stderr.splitlines()[0].split()
    assert re.findall(r"thread \d .* waits for the futex at (\w+)", result.stderr) == mutexes
    assert not result.report["complete"]


def test_a_thread_that_the_outside_wakes_gets_its_turn():
    command = [XTRACE, "--repeatable", "--count", build("repeat/waits.c"), "outside"]
    with start(command, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "waiting\n"
        stdout, stderr = process.communicate("x", 60)
    assert stdout.startswith("ok after")
    assert "could not be fixed: a pipe from outside" in stderr


def test_input_from_a_pipe_is_read_alike_however_it_is_written(tmp_path):
    def count(writer):
        script = f"({writer}) | {XTRACE} --repeatable --clear-env --count {tool('cat')}"
        return run(["sh", "-c", script], cwd=tmp_path)

    slow, quick = count("echo a; sleep 0.2; echo b"), count("printf 'a\\nb\\n'")
    assert slow == quick and slow.stdout == "a\nb\n"


def test_what_is_not_fixed_is_named(tmp_path):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.shutdown(socket.SHUT_WR)
        result = repeat(tool("cat"), "/proc/self/status", "/proc/cpuinfo", "-", stdin=theirs)
    assert result.report["repeatable"]["unfixed"] == ["/proc/self/status", "a socket"]
    assert "could not be fixed: /proc/self/status, a socket" in result.stderr

    (tmp_path / "a").write_text(json.dumps(result.report))
    assert "in a (/proc/self/status, and more)" in xtrace("--diff", "a", "a", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    "options",
    [
        ["--calls"],
        ["--sync"],
        ["--cache-sim", "--branch-sim"],
        ["--by=thread", "--skip=25k", "--limit=20k"],
        ["--only-function=add"],
    ],
    ids=" ".join,
)
def test_reports_and_filters_repeat_in_both_engines(options):
    stepped, cached = (outcome(*options, *race(1000), engine=name) for name in ENGINES)
    assert cached == stepped
    assert cached["stdout"] == repeat(*race(1000)).stdout, "the options changed the schedule"


def test_a_recording_has_the_level_the_seed_and_the_order(tmp_path):
    files = [tmp_path / name for name in ("one.xtr", "two.xtr", "other.xtr")]
    for file, seed in zip(files, (5, 5, 6)):
        live = repeat("--count", f"--trace=xtr:{file}", *race(20000), seed=seed).report
    replayed = trace("--count", "--replay", files[2]).report
    assert comparable(replayed) == comparable(live)
    assert replayed["repeatable"]["seed"] == 6
    assert "run with --isa=x86-64-v3 --repeatable=6" in xtrace("--replay", files[2]).stdout

    window = "--by=thread", "--skip=100k", "--limit=300k", "--replay"
    one, two = (comparable(trace(*window, file).report) for file in files[:2])
    assert one == two
    assert xtrace("--diff", *files[:2]).returncode == 0
    assert "seeds differ" in xtrace("--diff", *files[1:]).stderr


def test_diff_warns_of_reports_that_are_not_comparable(loop, tmp_path):
    for name, option in ("a", "--repeatable"), ("b", "--repeatable=1"), ("c", "--isa=x86-64-v3"):
        xtrace(option, "--format=json", "-o", tmp_path / name, loop)
    assert xtrace("--diff", "a", "a", cwd=tmp_path).stderr == ""
    assert "seeds differ: a has 0, and b has 1" in xtrace("--diff", "a", "b", cwd=tmp_path).stderr
    assert "only a was run with --repeatable" in xtrace("--diff", "c", "a", cwd=tmp_path).stderr


@pytest.mark.parametrize("option", ["--aslr", "--no-follow", "--pid=1", "--repeatable=x"])
def test_what_has_no_meaning_is_refused(option, loop):
    result = xtrace("--repeatable", option, loop)
    assert result.returncode == 125
    assert "--repeatable" in result.stderr


def test_a_process_that_outlives_the_run_gets_real_time():
    result = repeat(tool("sh"), "-c", "(sleep 0.1; date -u +%Y) &")
    assert result.stdout == run(["date", "-u", "+%Y"]).stdout


def test_the_workflow_passes_the_same_code_and_fails_slower_code(tmp_path):
    workflow = (ROOT / "docs/examples/instructions.yml").read_text()
    steps = dict(re.findall(r"- name: (.+)\n +run: \|\n((?: {10}.*\n)+)", workflow))
    path = {"PATH": f"{XTRACE.parent}:/usr/bin:/bin"}
    tool("make")

    def gate(**rounds):
        for side, count in rounds.items():
            (tmp_path / side).mkdir(exist_ok=True)
            (tmp_path / side / "Makefile").write_text("bench:\n")
            (tmp_path / side / "bench").unlink(missing_ok=True)
            (tmp_path / side / "bench").write_text("#!/bin/sh\nexec {} {}\n".format(*race(count)))
            (tmp_path / side / "bench").chmod(0o755)
        script = steps["Build"] + steps["Count"] + steps["Compare"]
        return run(["bash", "-ec", script], env=path, cwd=tmp_path).returncode

    assert gate(base=100000, head=100000) == 0
    assert gate(head=101000) == 1


def test_random_addresses_are_refused_with_the_remedy(loop):
    result = run([build("reports/fixed_personality.c"), XTRACE, "--repeatable", loop])
    assert result.returncode == 125
    assert "seccomp=unconfined" in result.stderr and "needs fixed addresses" in result.stderr


def test_an_interrupt_lets_every_thread_go():
    script = "trap 'echo ended; exit 3' TERM; echo ready; sleep 1d & while :; do :; done"
    with start([XTRACE, "--repeatable", "--count", tool("sh"), "-c", script]) as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert process.stdout.readline() == "ended\n"
        process.wait(60)
