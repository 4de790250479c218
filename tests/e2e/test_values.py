"""The values of registers and accesses, in text traces, recordings and plugins."""

import re

import generator
import pytest
from extensions import each_seed, needs_avx512
from harness import ENGINES, ROOT, TESTDATA, build, trace, xtrace

TEXT = "--trace=text,values=1:-"
NOTE = re.compile(r"(?:read |write )?[\w:]+=0x[0-9a-f]+")


def notes_by_instruction(text):
    """Accesses stay in order. Registers are sorted, since their order is the decoder's."""
    instructions = []
    for line in text.splitlines():
        if re.match(r"\d+ +[0-9a-f]+  ", line):
            instructions.append([])
        instructions[-1] += NOTE.findall(line)
    return [in_order(notes) for notes in instructions]


def in_order(notes):
    return sorted(notes, key=lambda note: "" if " " in note else note)


def known_notes():
    lines = (TESTDATA / "values/known.s").read_text().splitlines()
    return [in_order(NOTE.findall(line)) for line in lines if " #" in line]


def record(tmp_path, *arguments, **options):
    file = tmp_path / "values.xtr"
    assert xtrace(f"--trace=xtr,values=1:{file}", *arguments, **options).returncode == 0
    return file


def test_values_follow_from_the_source(engine, tmp_path):
    program = build("values/known.s")
    assert notes_by_instruction(xtrace(TEXT, program, engine=engine).stdout) == known_notes()
    replayed = xtrace(TEXT, "--replay", record(tmp_path, program, engine=engine))
    assert notes_by_instruction(replayed.stdout) == known_notes()


def test_the_sample_of_format_2_opens_whole():
    result = xtrace(TEXT, "--replay", TESTDATA / "recordings/version2.xtr")
    assert (notes_by_instruction(result.stdout), result.stderr) == (known_notes(), "")


@pytest.mark.parametrize("rep", ["once", "each"])
def test_a_recording_of_a_window_has_its_values(rep, tmp_path):
    program = build("values/known.s")
    for window in (["--skip=23", "--limit=7"], ["--skip=4", "--limit=19"]):
        live = xtrace(TEXT, f"--rep={rep}", *window, program).stdout
        recording = record(tmp_path, f"--rep={rep}", *window, program)
        assert xtrace(TEXT, "--replay", recording).stdout == live
        assert "rep movsb" in live or "rep stosw" in live


def test_each_window_has_the_values_of_its_instructions(engine, tmp_path):
    program, known = build("values/known.s"), known_notes()
    windows = [(20, 11), (0, 3), (2, 22), (len(known) - 5, 5)]
    options = [f"--window={skip}:{length}" for skip, length in windows]
    whole = record(tmp_path, program, engine=engine)
    for source in ([f"--engine={engine}", program], ["--replay", whole]):
        traces = [f"--trace={kind},values=1:{tmp_path}/%w.{kind}" for kind in ("text", "xtr")]
        assert xtrace(*options, *traces, *source).returncode == 0
        for number, (skip, length) in enumerate(windows):
            text = (tmp_path / f"{number}.text").read_text()
            replayed = xtrace(TEXT, "--replay", tmp_path / f"{number}.xtr").stdout
            assert notes_by_instruction(text) == known[skip:][:length]
            assert notes_by_instruction(replayed) == known[skip:][:length]


@needs_avx512
def test_each_active_lane_has_its_value(engine):
    text = xtrace(TEXT, build("lanes/avx512.s"), engine=engine).stdout
    scattered = [0x600400 + 8 * index - 256 for index in (5, -3, 20, -9)]
    assert notes_by_instruction(text)[11][:4] == [
        f"write {address:#x}:4={index % 2**32:#x}"
        for address, index in zip(scattered, (5, -3, 20, -9))
    ]


@pytest.mark.parametrize(
    "function, size, total",
    [("count", 4, sum(range(10001))), ("copy", 1, sum(i % 256 for i in range(150000)))],
)
def test_a_plugin_gets_the_values_of_the_time(function, size, total, tmp_path):
    program = build("values/counting.c", "-O1")
    plugin = build(
        "plugins/value_sums.c", "-shared", "-fPIC", f"-I{ROOT}/include", f"-DSIZE={size}"
    )
    options = [f"--plugin={plugin}", f"--only-function={function}"]
    for source in ([program], ["--replay", record(tmp_path, program)]):
        assert trace(*options, *source).report["plugins"]["sums"] == {
            "read": total,
            "written": total,
        }


def test_those_that_want_no_values_get_none(tmp_path):
    program = build("values/known.s")
    for kind in ("text", "lackey", "tejas,timer=0"):
        alone = xtrace(f"--trace={kind}:-", program).stdout
        beside = xtrace(f"--trace={kind}:-", "--trace=text,values=1:/dev/null", program).stdout
        assert beside == alone


def test_only_a_recording_with_values_needs_format_2(tmp_path):
    program, plain = build("values/known.s"), tmp_path / "plain.xtr"
    xtrace(f"--trace=xtr:{plain}", program)
    assert (plain.read_bytes()[8], record(tmp_path, program).read_bytes()[8]) == (1, 2)

    result = xtrace(TEXT, "--replay", plain)
    assert result.returncode == 125 and "plain.xtr holds no values" in result.stderr


def test_values_is_0_or_1():
    result = xtrace("--trace=text,values=2", "true")
    assert result.returncode == 125 and "takes 0 or 1, not '2'" in result.stderr


@each_seed(range(12))
def test_values_of_a_random_program(seed, extension, tmp_path):
    """The cache engine derives many that the step engine reads, and --verify checks those."""
    program = generator.build(seed, 800, extension, tmp_path)
    files = {engine: tmp_path / f"{engine}.txt" for engine in ENGINES}
    checked = xtrace("--verify", f"--trace=text,values=1:{files['step']}", program, text=False)
    xtrace(f"--trace=text,values=1:{files['cache']}", program, engine="cache", text=False)

    assert re.search(rb"[1-9][\d,]* +access value.*mismatches: 0\n", checked.stderr, re.S)
    for stepped, cached in zip(
        *(file.read_text().splitlines() for file in files.values()), strict=True
    ):
        assert cached == stepped
