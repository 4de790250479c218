"""Names for generated code, from perf maps and jitdump files."""

import json
import os
import re
from pathlib import Path
from subprocess import PIPE

import pytest
from harness import TESTDATA, build, run, start, tool, trace, wait_until, xtrace
from watch import attached, switches, wait_until_asleep

MARKS = "--only-opcode=cmc"
TWO = "make 0 3 {0} 0 first run 0 make 1 5 {0} 1 second run 1 run 1 make 2 7 run 2"
TWO_ROWS = {"first": 3, "second": 10, "[jit]": 7}
AT_EXIT = "make 0 3 make 1 5 make 2 7 run 0 run 1 run 1 run 2 map 0 first map 1 second"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def runtime(script, *more):
    return [build("generated/runtime.c"), *script.split(), *more]


def remove_maps(output):
    for pid in re.findall(r"^\d+", output, re.M):
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


def traced(*arguments, **options):
    result = trace(*arguments, **options)
    remove_maps(result.stdout)
    return result


def by_name(rows):
    return {row["name"]: row["instructions"] for row in rows if row["instructions"]}


def marked(*arguments, **options):
    """The marks by function, and what xtrace remarked."""
    result = traced("--count", "--by=function", MARKS, *arguments, **options)
    return by_name(result.report["by"]["function"]), result.stderr.splitlines()


@pytest.mark.parametrize("script", [TWO.format("map"), TWO.format("dump"), AT_EXIT])
def test_every_report_has_the_names(script, engine):
    reports = ["--calls", "--by=function", "--by=line"]
    report = traced(*reports, "--trace=xtr:run.xtr", *runtime(script), engine=engine).report
    replayed = trace(*reports, "--replay", "run.xtr").report
    # Each function is a jump, its marks and a return.
    wanted = {"first": 5, "second": 14, "[jit]": 9}
    for found in report, replayed:
        for rows in found["by"]["function"], found["by"]["line"], found["calls"]["functions"]:
            assert by_name(row for row in rows if row["module"] == "[anonymous]") == wanted
    assert marked(*runtime(script)) == (TWO_ROWS, [])


def test_calls_are_counted_by_name():
    functions = traced("--calls", *runtime(AT_EXIT)).report["calls"]["functions"]
    assert {row["name"]: row["calls"] for row in functions}["second"] == 2


def test_callgrind_sites_have_the_names():
    remove_maps(xtrace("--format=callgrind", "--calls", "-o", "out", *runtime(AT_EXIT)).stdout)
    text = Path("out").read_text()
    number = re.search(r"fn=(\(\d+\)) second$", text, re.M)[1]
    assert f"\nfn={number}" in text and f"\ncfn={number}" in text


@pytest.mark.parametrize("file", ["map", "dump"])
def test_an_address_has_the_name_that_held_when_it_ran(file, engine):
    script = f"make 0 3 {file} 0 old run 0 make 0 20 {file} 0 new run 0 {file} 0 never"
    assert marked(*runtime(script), engine=engine) == ({"old": 3, "new": 20}, [])


def test_code_that_moves_keeps_its_name():
    assert marked(*runtime("make 0 3 dump 0 mover run 0 move 1 0 run 1")) == ({"mover": 6}, [])


def test_each_process_has_its_own_map_and_inherits_its_parents():
    script = "make 0 3 map 0 shared make 1 5 fork map 1 child run 0 run 1 exit map 1 parent run 1"
    wanted = ({"shared": 3, "child": 5, "parent": 5}, [])
    assert marked(*runtime(script)) == wanted
    traced("--count", "--trace=xtr:run.xtr", *runtime(script))
    assert marked("--replay", "run.xtr") == wanted


def test_a_process_may_have_its_own_pids_and_its_own_tmp():
    # The program lies under /tmp, so it is run through a descriptor.
    inside = [tool("unshare"), "-Urmpf", "--mount-proc", "sh", "-ec"]
    if run([*inside, "mount -t tmpfs none /tmp"]).returncode:
        pytest.skip("user namespaces are not allowed here")
    script = f"exec 3<{runtime('')[0]}; mount -t tmpfs none /tmp; exec /proc/self/fd/3 {AT_EXIT}"
    result = trace("--count", "--by=function", MARKS, *inside, script)
    assert (result.stdout, by_name(result.report["by"]["function"])) == ("1\n", TWO_ROWS)


def test_names_from_before_we_attached_count():
    script = "make 0 3 map 0 first make 1 5 dump 1 second wait run 0 run 1 run 1 make 2 7 run 2"
    with start(runtime(script), stdin=PIPE) as program:
        assert program.stdout.readline() and program.stdout.readline() == "ready\n"
        wait_until_asleep(program.pid)
        before = switches(program.pid)
        with attached(program, "cache", "--by=function", MARKS) as tracer:
            wait_until(lambda: switches(program.pid) > before)
            program.communicate("x")
            report = json.loads(tracer.communicate()[0])
    remove_maps(str(program.pid))
    assert by_name(report["by"]["function"]) == TWO_ROWS


@pytest.mark.parametrize(
    "preparation, remark",
    [
        ("echo '0 ffffffffffff stale' >$m; touch -d '1 minute ago' $m", None),
        ("mkfifo $m", "it is not a regular file"),
        ("echo '0 ffffffffffff linked' >target; ln -s $PWD/target $m", "it is not a regular file"),
        ("echo '0 ffffffffffff foreign' >$m; chown 12345 $m", "it belongs to another user"),
        ("head -c 300000 /dev/zero >$m", "it is damaged"),
    ],
)
def test_a_map_that_is_not_the_programs_is_ignored(preparation, remark):
    if "chown" in preparation and os.geteuid():
        pytest.skip("only root can give a file away")
    script = f'm=/tmp/perf-$$.map; rm -f $m; {preparation}; exec "$@"'
    rows, remarks = marked("sh", "-ec", script, "sh", *runtime("make 0 3 run 0"))
    assert rows == {"[jit]": 3}
    assert [line.split(": ")[-1] for line in remarks] == ([remark] if remark else [])


@pytest.mark.parametrize(
    "file, junk",
    [("map", "no line\n12 zz name\nffffffffffffffff 2 wraps\n12 34\n"), ("dump", "x" * 20)],
)
def test_damage_gives_a_report_and_one_note(file, junk):
    rows, (remark,) = marked(*runtime(TWO.format(file), "junk", file, junk))
    assert rows == TWO_ROWS and "damaged" in remark


def test_a_name_may_hold_any_bytes():
    command = runtime("make 0 3 run 0 map 0", b'a;b "c" \x1b[2J\xff')
    assert marked(*command) == ({'a;b "c" \x1b[2J\\xff': 3}, [])
    result = xtrace("--by=function", "--calls", MARKS, *command)
    remove_maps(result.stdout)
    assert "\x1b" not in result.stderr and "[2J" in result.stderr


def test_a_replay_that_ends_before_the_names_says_so():
    traced("--trace=xtr:run.xtr", *runtime(AT_EXIT))
    assert marked("--replay", "run.xtr") == (TWO_ROWS, [])
    rows, remarks = marked("--limit=4", "--replay", "run.xtr")
    assert rows == {"[jit]": 4} and "may have names for the code shown as [jit]" in remarks[0]
    assert not trace("--count", MARKS, "--limit=4", "--replay", "run.xtr").stderr


def test_events_that_came_before_the_name_get_a_warning():
    late = traced("--footprint", "--by=function", *runtime(AT_EXIT))
    assert "got its name only after it ran" in late.stderr
    assert not traced("--footprint", "--by=function", *runtime(TWO.format("map"))).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "program, options, source",
    [
        ("node", "--perf-basic-prof", "hot.js"),
        ("node", "--perf-prof", "hot.js"),
        (
            "java",
            "-Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -cp . Hot",
            "Hot.java",
        ),
    ],
)
def test_real_runtimes_name_their_hot_function(program, options, source):
    command = [tool(program), *options.split(), TESTDATA / "generated" / source]
    if program == "java":
        assert run([tool("javac"), "-d", ".", command.pop()]).returncode == 0
    rows = traced("--count", "--by=function", *command).report["by"]["function"]
    generated = by_name(row for row in rows if row["module"] == "[anonymous]")
    assert sum(count for name, count in generated.items() if "spin" in name) > 10**8
