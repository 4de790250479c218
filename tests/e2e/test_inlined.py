"""--inlined: rows, frames and regions for functions that the compiler has inlined."""

import random
import re
import shutil
import subprocess
from collections import Counter

import pytest
from harness import TESTDATA, build, run, tool, trace, xtrace

HELPERS = TESTDATA / "inlined/helpers.c"

# The marks of helpers.c.
STACKS = {
    "main": 4,
    "main;interrupted": 2,
    "main;interrupted;handler": 7,
    "main;other_work": 5,
    "main;other_work;pointer_jumper": 30,
    "main;other_work;pointer_jumper;both": 100,
    "main;work": 30,
    "main;work;both": 1000,
    "main;work;callee": 500,
    "main;work;inner": 10,
    "main;work;jumper": 200,
    "main;work;jumper;callee": 500,
    "main;work;outer": 100,
    "main;work;outer;callee": 500,
    "main;work;outer;inner": 20,
}
ROWS = dict(sum((Counter({s.split(";")[-1]: n}) for s, n in STACKS.items()), Counter()))
MARKS = ["--inlined", "--only-opcode=cmc"]


def rows_of(result):
    return {row["name"]: row["instructions"] for row in result.report["by"]["function"]}


def marked(*arguments, **options):
    return trace("--count", "--by=function", *MARKS, *arguments, **options)


def stacks(*arguments, **options):
    """The folded stacks from main on."""
    result = xtrace("--format=folded", "-o", "/dev/stdout", *arguments, **options)
    assert result.returncode == 0, result.stderr
    found = re.findall(r";(main(?:;.*)?) (\d+)$", result.stdout, re.M)
    return {stack: int(count) for stack, count in found if int(count)}


def notes_of(result):
    return [line for line in result.stderr.splitlines() if "inlined functions for" in line]


def compile_in(folder, compiler, flags, source=HELPERS):
    command = [tool(compiler), "-O2", "-g", "-static", *flags.split(), source, "-o", "app"]
    if run(command, cwd=folder).returncode:
        pytest.skip(f"{compiler} cannot build with {flags}")
    return folder / "app"


def shell(script, folder):
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)


def test_inlined_functions_are_frames_and_rows(engine):
    assert stacks(*MARKS, build(HELPERS), engine=engine) == STACKS
    assert rows_of(marked(build(HELPERS), engine=engine)) == ROWS


def test_without_filters_the_frames_agree_with_the_rows():
    report = trace("--calls", "--by=function", "--inlined", build(HELPERS)).report
    rows = {row["name"]: row["instructions"] for row in report["by"]["function"]}
    functions = {row["name"]: row for row in report["calls"]["functions"]}
    for name in "outer", "inner", "jumper", "both", "callee":
        assert functions[name]["instructions"] == rows[name]
    assert [functions[name]["calls"] for name in ("outer", "both", "callee")] == [0, 1, 30]


@pytest.mark.parametrize(
    "compiler, flags",
    [
        ("gcc", "-gdwarf-4"),
        ("gcc", "-gdwarf-5 -flto"),
        ("gcc", "-gdwarf-4 -gsplit-dwarf"),
        ("gcc", "-gdwarf-5 -gsplit-dwarf"),
        ("gcc", "-g1 -gz"),
        ("clang", "-gdwarf-4"),
        ("clang", "-gdwarf-5 -ffunction-sections"),
        ("clang", "-gline-tables-only"),
    ],
)
def test_every_form_of_dwarf_gives_the_same_stacks(compiler, flags, tmp_path):
    assert stacks(*MARKS, compile_in(tmp_path, compiler, flags)) == STACKS


@pytest.mark.parametrize(
    "compiler, flags", [("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5"), ("clang", "-gdwarf-5")]
)
def test_the_dwarf_may_be_compressed_with_zstd(compiler, flags, tmp_path):
    if "zstd" not in run([tool("objcopy"), "--help"]).stdout:
        pytest.skip("objcopy has no zstd")
    program = compile_in(tmp_path, compiler, flags)
    # A section is compressed only if that makes it smaller.
    (tmp_path / "zeros").write_bytes(bytes(4096))
    sections = run([tool("readelf"), "-SW", program]).stdout
    for name in re.findall(r"\.debug_(?:rnglists|ranges|addr)\b", sections):
        shell(f"objcopy --dump-section {name}=part app && cat zeros >>part", tmp_path)
        shell(f"objcopy --update-section {name}=part app", tmp_path)
    shell("objcopy --compress-debug-sections=zstd app", tmp_path)
    assert stacks(*MARKS, program) == STACKS


def test_the_dwarf_may_be_in_other_files(tmp_path):
    program = compile_in(tmp_path, "gcc", "-gdwarf-4")
    shell(f"cp app twin; {tool('dwz')} -m shared -M shared app twin", tmp_path)
    shell("objcopy --only-keep-debug app app.debug", tmp_path)
    shell("objcopy --strip-all --add-gnu-debuglink=app.debug app", tmp_path)
    assert rows_of(marked(program)) == ROWS

    (tmp_path / "shared").unlink()
    (note,) = notes_of(marked(program))
    assert note.endswith("its debug information is damaged, or a part is missing")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx_names_are_those_of_out_of_line_copies(compiler, tmp_path):
    program = compile_in(tmp_path, compiler, "", TESTDATA / "inlined/methods.cpp")
    by_count = {count: name for name, count in rows_of(marked(program)).items()}
    assert sorted(by_count) == [1, 5, 10, 200, 1000]
    assert by_count[1] == "shapes::Box<int>::Box()"
    assert by_count[10] == "shapes::Box<int>::grow(int)"
    assert by_count[200] == "shapes::both(long)"
    assert "shapes::(anonymous namespace)::hidden<char>" in by_count[1000]
    assert re.match(r"main::.*::operator\(\)", by_count[5])

    globs = ["shapes::Box::grow", "shapes::*::hidden", "shapes::both"]
    chosen = marked(*(f"--only-function={glob}" for glob in globs), program)
    assert chosen.report["instructions"] == 1210


def test_rust_methods_are_found():
    program = build("inlined/traits.rs")
    rows = {re.sub("[<>]", "", name): count for name, count in rows_of(marked(program)).items()}
    assert rows == {"traits::Counter::bump": 10, "traits::both": 200}
    assert marked("--only-function=traits::Counter::bump", program).report["instructions"] == 110


def test_every_instruction_is_where_addr2line_has_it(tmp_path):
    program = compile_in(tmp_path, "gcc", "")
    filters = ["--only-function=work", "--only-function=other_work"]
    xtrace(f"--trace=text:{tmp_path}/trace", *filters, program)
    addresses = re.findall(r"^\d+ +(\w+) ", (tmp_path / "trace").read_text(), re.M)
    told = run([tool("addr2line"), "-f", "-e", program], input="\n".join(addresses)).stdout
    rows = rows_of(trace("--count", "--by=function", "--inlined", *filters, program))
    assert rows == dict(Counter(told.splitlines()[::2]))


@pytest.mark.parametrize(
    "name, engine",
    [
        (name, "cache")
        for name in ("outer", "inner", "jumper", "pointer_jumper", "both", "interrupted")
    ]
    + [("jumper", "step"), ("interrupted", "step")],
)
def test_a_region_is_the_inlined_code_and_what_it_calls(name, engine):
    wanted = {stack: count for stack, count in STACKS.items() if name in stack.split(";")}
    assert stacks(*MARKS, f"--only-function={name}", build(HELPERS), engine=engine) == wanted
    assert marked(f"--only-function={name}", build(HELPERS)).report["instructions"] == sum(
        wanted.values()
    )


def test_a_function_that_was_only_inlined_needs_the_option():
    result = xtrace("--only-function=outer", build(HELPERS))
    assert result.returncode == 125 and "--inlined finds" in result.stderr


def test_a_recording_keeps_the_inlined_functions(tmp_path):
    program, recording = shutil.copy(build(HELPERS), tmp_path), tmp_path / "run.xtr"
    xtrace(f"--trace=xtr:{recording}", program)
    (tmp_path / "helpers").unlink()
    assert stacks(*MARKS, "--replay", recording) == STACKS
    assert marked("--only-function=outer", "--replay", recording).report["instructions"] == 620


def test_a_run_with_the_option_is_replayed_with_it(tmp_path):
    live = marked(f"--trace=xtr:{tmp_path}/run.xtr", build(HELPERS))
    for again in [], ["--inlined"]:
        replayed = trace("--count", "--by=function", *again, "--replay", tmp_path / "run.xtr")
        assert (rows_of(replayed), replayed.report["filters"]) == (ROWS, live.report["filters"])


def test_what_lacks_inlined_functions_gets_a_note(tmp_path):
    (note,) = notes_of(marked(build(HELPERS, "-g0")))
    assert note.endswith("it has no debug information (compile with -g)")

    program = compile_in(tmp_path, "gcc", "-gsplit-dwarf")
    shell("rm *.dwo", tmp_path)
    (note,) = notes_of(marked(program))
    assert ".dwo file" in note

    old = TESTDATA / "recordings/version1.xtr"
    assert len(notes_of(trace("--calls", "--inlined", "--replay", old))) == 1


def test_damaged_dwarf_gives_a_report_and_a_note(tmp_path):
    shell(f"objcopy --dump-section .debug_info=info {build(HELPERS)} unused", tmp_path)
    sound, generator, notes = (tmp_path / "info").read_bytes(), random.Random(1), []
    for _ in range(8):
        damaged = bytearray(sound)
        for _ in range(6):
            damaged[generator.randrange(40, len(sound))] = generator.randrange(256)
        (tmp_path / "info").write_bytes(damaged)
        shell(f"objcopy --update-section .debug_info=info {build(HELPERS)} app", tmp_path)
        result = marked("--calls", tmp_path / "app")
        assert result.report["instructions"] == sum(STACKS.values())
        notes.append(len(notes_of(result)))
    assert max(notes) == 1
