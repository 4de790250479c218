"""--debug=stats,stops,code."""

import re
from collections import Counter

import pytest
from harness import build, counts, run, tool, trace, xtrace

STOP = re.compile(r"^xtrace: thread \d+ stops: (\w+)(?: at (0x[0-9a-f]+))?(.*)$", re.M)


@pytest.fixture
def declined():
    return build("debug/declined.s")


def address_of(program, symbol):
    symbols = run([tool("nm"), program]).stdout
    return int(re.search(rf"^(\w+) . {symbol}$", symbols, re.M)[1], 16)


def test_stats_say_what_was_stepped_and_why(declined):
    result = trace("--count", "--debug=stats", declined, engine="cache")
    popf, gs = result.report["debug"]["stepped"]
    rounds = address_of(declined, "rounds")

    assert (popf["steps"], popf["because"]) == (6, "they cannot run from a copy")
    assert popf["top"] == [
        {
            "steps": 3,
            "address": hex(rounds + offset),
            "place": f"rounds+{offset:#x} (declined)",
            "instruction": "popfq",
        }
        for offset in (1, 3)
    ]
    assert (gs["steps"], gs["because"]) == (1, "the program uses the gs register")
    assert gs["top"][0]["instruction"] == "mov al, byte ptr gs:[rax]"
    assert result.report["debug"]["stops"]["step"] == 7
    assert "statistics" not in result.stderr


def test_stats_go_to_stderr_without_json(declined):
    result = xtrace("--count", "--debug=stats", "-o", "-", declined)
    assert re.search(r"stepped +steps 6, because they cannot run from a copy\n", result.stderr)
    assert result.stdout == "24 instructions\n"


def test_the_step_engine_stops_at_each_instruction_and_translates_nothing(loop):
    result = trace("--count", "--debug=stats,stops,code", loop, engine="step")
    debug = result.report["debug"]
    assert debug["stops"]["step"] == 45  # all but the system call
    assert debug["translated"] == {"fragments": 0, "instructions": 0, "bytes": 0}
    assert debug["stepped"] == [] and "translation" not in result.stderr

    # The loop's head, after three 5-byte moves, is reached ten times.
    places = [place for cause, place, _ in STOP.findall(result.stderr) if cause == "step"]
    assert places.count(hex(address_of(loop, "_start") + 15)) == 10


def test_each_stop_has_a_line(engine, declined):
    result = trace("--count", "--debug=stops", "--debug=stats", declined, engine=engine)
    stops = STOP.findall(result.stderr)
    assert Counter(cause for cause, _, _ in stops) == +Counter(result.report["debug"]["stops"])
    assert stops[0][:2] == ("exec", hex(address_of(declined, "_start")))
    assert [detail for _, _, detail in stops if "enters" in detail] == [", enters 60"]


def test_code_stands_beside_its_translation(loop):
    result = trace("--count", "--debug=code,stats", loop, engine="cache")
    listings = result.stderr.split("xtrace: first translation at ")[1:]
    start = address_of(loop, "_start")
    assert [int(listing.split(",")[0], 16) for listing in listings] == [start, start + 15]
    assert re.findall(r"^  [0-9a-f]+  (\w+)", listings[1], re.M) == (
        "add sub cmp jnz mov mov".split()
    )
    assert re.search(r" add rax, rbx +\| \w+  add rax, rbx$", listings[1], re.M)

    translated = result.report["debug"]["translated"]
    assert (translated["fragments"], translated["instructions"]) == (2, 9 + 6)


def test_a_real_program_is_listed_and_counts_the_same():
    command = [tool("ls"), "-d", "/"]
    plain, result = trace(*command), trace("--debug=stats,stops,code", *command)
    debug = result.report.pop("debug")
    assert (result.stdout, counts(result.report)) == ("/\n", counts(plain.report))

    headings = Counter(re.findall(r"^xtrace: (\w+) translation at", result.stderr, re.M))
    assert headings["first"] == debug["translated"]["fragments"] > 0
    assert headings["hot"] == debug["promoted"]["fragments"]
    assert "(bad)" not in result.stderr


def test_json_has_no_debug_key_without_stats(engine, loop):
    assert "debug" not in trace("--debug=stops,code", loop, engine=engine).report


@pytest.mark.parametrize("topics", ["", "all", "stats,nothing", "stats=1", "stats,,code", "Stats"])
def test_a_bad_list_is_refused(topics, loop):
    result = xtrace(f"--debug={topics}", loop)
    assert result.returncode == 125
    assert "--debug" in result.stderr and "stats, stops and code" in result.stderr


def test_a_hostile_name_stays_text(declined, tmp_path):
    name = b'a\x1b[2J"\\\n\xffz'
    program = tmp_path / "renamed"
    run([tool("objcopy"), b"--redefine-sym=rounds=" + name, declined, program])

    text = xtrace("--count", "--debug=stats,code", program).stderr
    assert re.search(r"translation at \w+, a.*\[2J.*z\+0x0 \(renamed\)$", text, re.M)
    assert re.search(r"place a.*\[2J.*z\+0x1 \(renamed\)", text)
    assert not re.search("[\x00-\x09\x0b-\x1f]", text)

    report = trace("--count", "--debug=stats", program).report
    place = report["debug"]["stepped"][0]["top"][0]["place"]
    assert re.fullmatch(r'a.*\[2J"\\.*z\+0x1 \(renamed\)', place, re.S)
