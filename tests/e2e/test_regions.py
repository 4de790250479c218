"""--only-function, --marks, --skip and --limit. The numbers are worked out in the programs."""

import pytest

from harness import ROOT, build, counts, trace, xtrace


def executed(report, mnemonic):
    return report["opcodes"]["mnemonics"].get(mnemonic, {}).get("instructions", 0)


def text_trace(*arguments, engine):
    result = xtrace("-q", "--trace=lackey:-", *arguments, engine=engine)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(
    "function, instructions",
    [
        ("recurse", 14),
        ("leaf", 4),
        ("tail", 4),
        ("catcher", 8),
        ("thrower", 4),
        ("popper", 1),
        ("grows", 8),
        ("copies", 7),
        ("resumer", 10),
        ("yielder", 6),
        ("forks", 16),
        ("[lt][ea][ai]?", 6),
    ],
)
def test_region_has_exact_length(engine, function, instructions):
    result = trace(f"--only-function={function}", build("stream/regions.s"), engine=engine)
    assert result.report["instructions"] == instructions
    assert result.report["filters"] == [f"--only-function={function}"]
    assert ("single-steps all of the program" in result.stderr) == (engine == "step")


def test_region_of_the_whole_program_counts_as_no_filter_does(engine):
    program = build("stream/regions.s")
    for rep in ("--rep=once", "--rep=each"):
        plain = counts(trace(rep, "--by=function", program, engine=engine).report)
        region = trace(rep, "--by=function", "--only-function=*", program, engine=engine).report
        assert counts(region) | {"filters": 0} == plain | {"filters": 0}


@pytest.mark.parametrize(
    "scenario",
    "jump exception threads handler_above handler_jumps handler_calls resumes yields".split(),
)
def test_region_follows_the_flow_of_control(engine, scenario):
    program = build("stream/escapes.cpp")
    options = ["--only-function=app::chosen", "--opcodes"]
    report = trace(*options, program, scenario, engine=engine).report
    assert (executed(report, "divpd"), executed(report, "divps")) == (5, 0)


@pytest.mark.parametrize("scenario", ["jump", "exception", "handler_jumps"])
def test_engines_agree_on_a_region(scenario):
    command = ["--only-function=_ZN3app6chosen*", build("stream/escapes.cpp"), scenario]
    step, cache = (counts(trace(*command, engine=engine).report) for engine in ("step", "cache"))
    assert step == cache


def test_function_in_a_library_loaded_later(engine):
    library = build("stream/late.c", "-DLIBRARY", "-shared", "-fPIC")
    command = ["--only-function=late", "--only-function=picked", "--by=function"]
    report = trace(*command, build("stream/late.c"), library, engine=engine).report
    rows = {row["name"]: row["instructions"] for row in report["by"]["function"]}
    assert rows == {"late": 2 * 2 * 2, "variant": 2 * 3 * 2}


def test_region_moves_with_its_stack(engine):
    command = ["--only-function=chosen", "--opcodes", build("stream/toy_runtime.s")]
    report = trace(*command, engine=engine).report
    assert (executed(report, "pause"), executed(report, "lfence")) == (6, 0)


def calls_from_go(*arguments, **options):
    """How often each of a Go program's two empty functions ran."""
    result = trace("--count", "--by=function", *arguments, **options)
    rows = {row["name"]: row["instructions"] for row in result.report["by"]["function"]}
    return rows.get("main.inside", 0), rows.get("main.outside", 0)


@pytest.mark.parametrize(
    "scenario, engine",
    [(name, "cache") for name in "grows shrinks migrates preempted recovers exits".split()]
    + [
        pytest.param(*case, marks=pytest.mark.slow)
        for case in [("allocates", "cache"), ("grows", "step")]
    ],
)
def test_region_follows_its_goroutine(scenario, engine):
    command = ["--only-function=main.chosen", build("stream/moving_stacks.go"), scenario]
    assert calls_from_go(*command, engine=engine) == (1000, 0)


def test_goroutines_are_followed_in_a_recording(tmp_path):
    file = tmp_path / "run.xtr"
    result = xtrace(f"--trace=xtr:{file}", build("stream/moving_stacks.go"), "migrates")
    assert result.returncode == 0
    assert calls_from_go("--only-function=main.chosen", "--replay", file) == (1000, 0)


@pytest.mark.parametrize("function, calls", [("main.chosen", 3), ("through_c", 1)])
def test_region_lasts_through_a_callback_from_c(function, calls):
    program = build("stream/go_callbacks.go")
    assert calls_from_go(f"--only-function={function}", program) == (calls, 0)


def test_region_follows_a_coroutine_from_thread_to_thread(engine):
    command = ["--only-function=chosen", "--only-opcode=pause", "--by=function"]
    report = trace(
        *command, build("stream/hand_over.c", "-static"), "coroutine", engine=engine
    ).report
    rows = {row["name"]: row["instructions"] for row in report["by"]["function"]}
    assert rows == {"yield_for_ever": 20}


@pytest.mark.parametrize("when", ["during", "before"])
def test_work_of_other_threads_meanwhile_is_noted(engine, when):
    command = ["--only-function=chosen", build("stream/hand_over.c", "-static"), when]
    assert ("other threads" in trace(*command, engine=engine).stderr) == (when == "during")


def test_a_stop_mark_that_never_comes_is_warned_of(engine):
    program = build("stream/marked.s")
    assert "no stop mark with the tag 0xc " in trace("--marks=a,c", program, engine=engine).stderr
    assert "warning" not in trace("--marks=a,b", program, engine=engine).stderr
    assert "warning" not in trace("--marks=a,c", "--limit=1", program, engine=engine).stderr


def test_marks(engine):
    program = build("stream/marked.s")
    assert trace("--marks", program, engine=engine).report["instructions"] == 9

    report = trace("--marks=a,0xB", program, engine=engine).report
    assert (report["instructions"], report["filters"]) == (1, ["--marks=a,b"])


def test_mark_switches_its_whole_process(engine):
    program = build("stream/marked_threads.c", "-static", f"-I{ROOT}/include")
    report = trace("--marks", "--only-opcode=divpd", "--by=thread", program, engine=engine).report
    assert {row["name"]: row["instructions"] for row in report["by"]["thread"]} == {
        "1": 100,
        "2": 7,
    }


@pytest.mark.parametrize("rep, length", [("once", 7), ("each", 11)])
def test_every_window_is_a_slice_of_the_whole(engine, rep, length):
    command = [f"--rep={rep}", "--only-function=copies", build("stream/regions.s")]
    whole = text_trace(*command, engine=engine).split("I ")[1:]
    assert len(whole) == length
    for skip in range(length):
        for limit in {1, min(3, length - skip)}:
            window = [f"--skip={skip}", f"--limit={limit}"]
            expected = whole[skip:][:limit]
            assert text_trace(*window, *command, engine=engine).split("I ")[1:] == expected
            report = trace(*window, *command, engine=engine).report
            assert report["instructions"] == limit
            assert report["memaccess"]["writes"] == "".join(expected).count(" S ")


def test_window_comes_after_the_other_filters(engine):
    command = ["--only-function=recurse", "--only-opcode=dec,ret", "--skip=2", "--limit=5"]
    report = trace("--opcodes", *command, build("stream/regions.s"), engine=engine).report
    assert (executed(report, "dec"), executed(report, "ret")) == (2, 3)


def test_limit_is_exact_over_many_threads():
    program = build("stream/contention.c")
    report = trace("--skip=10M", "--limit=12345", program, "100000").report
    assert (report["instructions"], report["complete"]) == (12345, True)
    assert report["filters"] == ["--limit=12345", "--skip=10000000"]


def test_program_finishes_after_the_limit(engine):
    result = trace("--limit=1k", "sh", "-c", "echo done; exit 3", status=3, engine=engine)
    assert (result.stdout, result.report["instructions"]) == ("done\n", 1000)


def test_program_is_killed_at_the_limit(engine):
    command = ["--limit=1k", "--at-limit=kill", "sh", "-c", "while :; do :; done"]
    report = trace(*command, engine=engine).report
    assert (report["instructions"], report["complete"]) == (1000, True)


def test_shortfalls_warn():
    command = ["--only-function=leaf", "--only-function=absent", "--limit=5"]
    result = trace(*command, build("stream/regions.s"))
    assert result.report["instructions"] == 4
    assert "warning: the run ended after 4 of the 5 instructions" in result.stderr
    assert "warning: --only-function=absent matched nothing" in result.stderr


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("--only-function=absent", "no symbol has that name"),
        ("--only-function=never", "never called"),
        ("--only-function=leaf --only-opcode=call", "nothing was counted"),
        ("--only-function=leaf --skip=4", "ended after 4 instructions"),
        ("--skip=1G", "--skip=1000000000 leaves nothing"),
        ("--only-opcode=div --limit=1", "--only-opcode matched no"),
        ("--marks", "no mark with the tag 0x111"),
        ("--marks=1,1", "two different"),
        ("--marks=1", "two different"),
        ("--marks=1,100000000", "32-bit"),
        ("--only-function=", "takes a function's name"),
        ("--limit=0", "above 0"),
        ("--skip=-1", "takes a number"),
        ("--at-limit=kill", "needs --limit"),
    ],
)
def test_empty_or_wrong_choice_is_an_error(options, complaint):
    result = xtrace(*options.split(), build("stream/regions.s"))
    assert result.returncode == 125
    assert complaint in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "window, instructions, returns",
    [
        ([], 30_000_000, 10_000_000),
        (["--skip=10000001", "--limit=15000001"], 15_000_001, 5_000_001),
    ],
)
def test_a_loop_of_calls_is_counted_to_the_last_one(window, instructions, returns):
    program = build("stream/many_calls.s")
    report = trace("--only-function=leaf", *window, program, engine="cache").report
    assert (report["instructions"], report["jumpmix"]["return"]["seen"]) == (instructions, returns)
