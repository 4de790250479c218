"""--sync and --trace=sync. The numbers follow from the programs' sources."""

import re
from collections import Counter

import pytest

from harness import TESTDATA, build, run, tool, trace, xtrace

LOCKS = {  # calls, acquisitions, top caller
    "counted": (60, 30, "work"),
    "tried": (4, 1, "main"),
    "row+0x28": (2, 1, "main"),
    "shared": (7, 3, "main"),
}
WAITS = {"ready": 2, "unheard": 3, "gate": 7}
ROUTINES = {  # all but the plain lock and unlock, which the C library also calls
    "pthread_mutex_trylock": 2,
    "pthread_mutex_timedlock": 1,
    "pthread_rwlock_rdlock": 1,
    "pthread_rwlock_tryrdlock": 1,
    "pthread_rwlock_trywrlock": 1,
    "pthread_rwlock_wrlock": 1,
    "pthread_rwlock_unlock": 3,
    "pthread_cond_wait": 1,
    "pthread_cond_timedwait": 1,
    "pthread_cond_signal": 1,
    "pthread_cond_broadcast": 2,
    "pthread_barrier_init": 1,
    "pthread_barrier_wait": 6,
    "pthread_join": 4,
}


def check_known_calls(sync):
    locks = {
        name: (row["calls"], row["acquisitions"], row["top_caller"])
        for name, row in sync["locks"].items()
    }
    assert {name: locks[name] for name in LOCKS} == LOCKS
    assert locks["guard"][:2] == (4, 2)
    assert {name: sync["waits"][name]["calls"] for name in WAITS} == WAITS

    routines = {name: row["calls"] for name, row in sync["routines"].items()}
    assert routines.pop("pthread_mutex_lock") == routines.pop("pthread_mutex_unlock") - 1
    assert routines == ROUTINES
    assert [sync["threads"][number]["calls"] for number in "1234"] == [22, 22, 22, 3]


@pytest.mark.parametrize("linking", ["-pie", "-static"])
def test_known_calls(engine, linking):
    program = build("stream/pthread_calls.c", linking)
    check_known_calls(trace("--sync", program, engine=engine).report["sync"])


def test_routines_that_call_each_other_count_once(tmp_path):
    source = TESTDATA / "stream/pthread_calls.c"
    assert run([tool("musl-gcc"), "-O1", "-static", "-o", tmp_path / "app", source]).returncode == 0
    check_known_calls(trace("--sync", tmp_path / "app").report["sync"])


def interposed(kind):
    """The options and the program for one way of standing in for the mutex routines."""
    source, interposer = "stream/two_lockers.c", TESTDATA / "stream/interposer.c"
    wrap = [
        "-O2",
        "-DWRAP",
        interposer,
        "-Wl,--wrap=pthread_mutex_lock,--wrap=pthread_mutex_unlock",
    ]
    if kind == "preload":
        return [f"--env=LD_PRELOAD={build(interposer, '-O2', '-shared', '-fPIC')}", build(source)]
    flags = {"wrap": wrap, "static_wrap": [*wrap, "-static"], "sanitizer": ["-fsanitize=thread"]}
    return [build(source, *flags[kind])]


@pytest.mark.parametrize(
    "kind, engine",
    [(kind, "cache") for kind in ("preload", "wrap", "static_wrap", "sanitizer")]
    + [("static_wrap", "step")],
)
def test_an_interposed_call_counts_once(kind, engine):
    sync = trace("--sync", *interposed(kind), engine=engine).report["sync"]
    lock = sync["locks"]["tally_lock"]
    assert (lock["calls"], lock["acquisitions"], lock["top_caller"]) == (80, 40, "add_up")
    assert sync["routines"]["pthread_join"]["calls"] == 2


def test_rows_sum_to_the_report():
    command = ["--sync", "--footprint", "--by=thread", "--by=function"]
    report = trace(*command, build("stream/pthread_calls.c")).report
    check_known_calls(report["sync"])
    for rows in report["by"].values():
        assert sum(row["sync"]["calls"] for row in rows) == report["sync"]["calls"]


def test_region_holds_its_calls_only(engine):
    program = build("stream/pthread_calls.c", "-static")
    sync = trace("--sync", "--only-function=work", program, engine=engine).report["sync"]
    assert (sync["calls"], list(sync["locks"]), list(sync["waits"])) == (66, ["counted"], ["gate"])


def test_trace_pairs_each_exit_with_its_entry(engine):
    program = build("stream/pthread_calls.c", "-static")
    symbols = run([tool("nm"), program]).stdout
    counted = int(re.search(r"^(\w+) b counted$", symbols, re.M)[1], 16)
    text = xtrace("--trace=sync", program, engine=engine).stderr
    events = re.findall(r"^(\d+) (\w+) (ENTER|EXIT) with first arg (\w+) --(\d+)$", text, re.M)

    for thread in "123":
        own = [event[1:] for event in events if event[0] == thread]
        assert [(name, "EXIT", argument) for name, _, argument, _ in own[::2]] == [
            event[:3] for event in own[1::2]
        ]
        assert Counter(event[0] for event in own if int(event[2], 16) == counted) == {
            "LOCK": 20,
            "UNLOCK": 20,
        }


def test_contended_lock_comes_first(engine):
    program = build("stream/contention.c", "-static")
    text = xtrace("--sync", program, engine=engine).stderr
    assert re.search(r"^  lock .*\n  hot +15 .* hold_hot", text, re.M), text

    locks = trace("--sync", program, engine=engine).report["sync"]["locks"]
    assert 0 < locks["hot"]["contended"] < 15 and locks["hot"]["waited_ns"] > 0
    for name in ("busy", "busy+0x28", "busy+0x50"):
        assert (locks[name]["acquisitions"], locks[name]["contended"]) == (100, 0)


def test_stripped_static_program_warns():
    result = trace("--sync", build("stream/pthread_calls.c", "-static", "-s"))
    assert "stripped static program" in result.stderr


def test_stripped_program_has_addresses_for_names():
    locks = trace("--sync", build("stream/pthread_calls.c", "-s")).report["sync"]["locks"]
    names = [name for name, row in locks.items() if row["acquisitions"] == 30]
    assert len(names) == 1 and re.fullmatch(r"pthread_calls\+0x\w+", names[0])


# With no filter, translated code counts the calls that it has seen before and that do not wait.
def test_calls_made_over_and_over():
    rounds = 60_000
    result = trace("--sync", build("stream/many_calls.c"), str(rounds), "timer")
    tries, successes = map(int, result.stdout.split())
    locks = {
        name: (row["calls"], row["acquisitions"])
        for name, row in result.report["sync"]["locks"].items()
    }
    assert locks["plain"] == locks["readers"] == (4 * rounds, 2 * rounds)
    assert locks["held"] == (2 * rounds + 1, 1)
    assert locks.get("in_handler", (0, 0)) == (tries + successes, successes)
    assert [counts for name, counts in locks.items() if name.startswith("row")] == [(80, 40)] * 3000


@pytest.mark.parametrize("more", [["--by=thread", "--by=function"], ["--footprint"]])
def test_sums_of_calls_are_as_in_a_replay(more, tmp_path):
    command = ["--repeatable", build("stream/many_calls.c"), "20000"]
    trace(f"--trace=xtr:{tmp_path}/run.xtr", *command)
    live = trace("--sync", *more, *command).report
    replayed = trace("--sync", *more, f"--replay={tmp_path}/run.xtr").report
    assert live["sync"] == replayed["sync"]
    assert [row["sync"] for row in live.get("by", {}).get("function", [])] == [
        row["sync"] for row in replayed.get("by", {}).get("function", [])
    ]
