"""Names for the code of a live process, from the modules as its maps list them."""

import shutil
from collections import Counter

import pytest
from harness import build, run, tool, trace


def instructions_by_function(*command, engine):
    report = trace("--count", "--by=function", *command, engine=engine).report
    functions = Counter()
    for row in report["by"]["function"]:
        functions[row["name"]] += row["instructions"]
    return functions


def test_every_kind_of_place_has_a_name(engine):
    functions = instructions_by_function(build("symbols/places.c"), engine=engine)
    assert {"run_generated_code", "_exit", "strlen@plt", "strlen@resolver"} <= functions.keys()
    assert functions["[jit]"] == 3


def test_a_stripped_function_goes_by_its_address(engine, tmp_path):
    program = build("symbols/places.c", "-Wl,--eh-frame-hdr")
    whole = shutil.copy(program, tmp_path / "a")
    run([tool("strip"), program, "-o", tmp_path / "b"])
    listing = [line.split() for line in run([tool("nm"), program]).stdout.splitlines()]
    (main,) = (int(line[0], 16) for line in listing if line[-1] == "main")

    expected = instructions_by_function(whole, engine=engine)["main"]
    assert instructions_by_function(tmp_path / "b", engine=engine)[f"b+{main:#x}"] == expected > 0


def test_a_deleted_file_keeps_its_counts(engine, tmp_path):
    program = shutil.copy(build("symbols/places.c"), tmp_path)
    named = instructions_by_function(program, "delete", engine=engine)
    shutil.copy(build("symbols/places.c"), program)
    total = trace("--count", program, "delete", engine=engine).report["instructions"]
    assert sum(named.values()) == total


@pytest.mark.parametrize("name", ["two\nlines\n", "not\\012escaped"])
def test_a_path_may_have_a_newline(name, tmp_path):
    program = shutil.copy(build("symbols/places.c"), tmp_path / name)
    assert instructions_by_function(program, engine="cache")["run_generated_code"] > 0


def test_a_rebuilt_file_does_not_name_its_predecessor(tmp_path):
    """`cp` writes over the file, which therefore keeps its inode."""
    first = build("symbols/places.c")
    second = build("symbols/places.c", "-Drun_generated_code=renamed")
    program = shutil.copy(first, tmp_path)
    script = f"{program}; cp {second} {program}; {program}"
    functions = instructions_by_function("sh", "-c", script, engine="cache")
    assert functions["renamed"] == instructions_by_function(second, engine="cache")["renamed"] > 0
