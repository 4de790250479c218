"""Names and lines from wherever a build has put them, and from files that are hard to reach."""

import lzma
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import TESTDATA, build, run, start, tool, trace

SOURCE = TESTDATA / "symbols/work.c"
NUMBER = next(n for n, text in enumerate(SOURCE.read_text().split("\n"), 1) if "the line" in text)
LINE = f"{SOURCE}:{NUMBER}"
WHOLE = {"function": {"work": 1000}, "line": {LINE: 1000}, "notes": []}
AS_LIBRARY = ["-shared", "-fPIC", "-nostdlib"]


def shell(script, folder):
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)


def places(*arguments, opcode="cmc", **options):
    """Where the opcode ran, by function and by line, and what xtrace remarked."""
    breakdowns = ["--by=function", "--by=line"]
    result = trace("--count", *breakdowns, f"--only-opcode={opcode}", *arguments, **options)
    found = {"notes": [line for line in result.stderr.splitlines() if "for the code in" in line]}
    for key in "function", "line":
        found[key] = {}
        for row in result.report["by"][key]:
            found[key][row["name"]] = found[key].get(row["name"], 0) + row["instructions"]
    return found


def only_note(*arguments):
    (note,) = places(*arguments)["notes"]
    return note


def copy(folder, *flags, name="app"):
    return Path(shutil.copy(build(SOURCE, *flags), folder / name))


def split_off_debug_file(folder, *flags):
    program = copy(folder, *flags)
    shell("objcopy --only-keep-debug app app.debug", folder)
    shell("objcopy --strip-all --add-gnu-debuglink=app.debug app", folder)
    return program


def in_namespace(script):
    command = [tool("unshare"), "-Urm", "sh", "-ec"]
    if run([*command, "mount -t tmpfs none /tmp"]).returncode:
        pytest.skip("user namespaces are not allowed here")
    return [*command, script]


def cannot_follow_map_files():
    return not os.path.exists(next(Path("/proc/self/map_files").iterdir()))


@pytest.mark.parametrize(
    "flags",
    [
        "-gdwarf-2",
        "-gdwarf-4",
        "-gdwarf-5 -gdwarf64 -gno-as-loc-support",
        "-gdwarf-4 -gsplit-dwarf",
        "-gdwarf-5 -gsplit-dwarf",
        "-Wl,--compress-debug-sections=zlib",
        "-Wl,--compress-debug-sections=zlib-gnu",
        "-Wl,--compress-debug-sections=zstd",
    ],
)
def test_every_form_of_dwarf_gives_lines(flags):
    if "zstd" in flags and "zstd" not in run([tool("ld"), "--help"]).stdout:
        pytest.skip("the linker has no zstd")
    assert places(build(SOURCE, *flags.split())) == WHOLE


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_discarded_code_gets_no_instructions(linker):
    tool(f"ld.{linker}")
    flags = ["-DWITH_DISCARDED_CODE", "-ffunction-sections", "-Wl,--gc-sections", "-fPIE", "-pie"]
    program = build(SOURCE, *flags, f"-fuse-ld={linker}")
    assert "never_called" not in run([tool("nm"), program]).stdout
    assert places(program) == WHOLE


def test_dwz_may_have_moved_the_directory_to_another_file(tmp_path):
    shutil.copy(SOURCE, tmp_path)
    (tmp_path / "build").mkdir()
    script = "gcc -O1 -gdwarf-4 ../work.c -o app; cp app twin; {} -m shared -M shared app twin"
    shell(script.format(tool("dwz")), tmp_path / "build")
    assert places(tmp_path / "build/app")["line"] == {f"{tmp_path}/work.c:{NUMBER}": 1000}


@pytest.mark.parametrize("build_id", ["none", "sha1"])
def test_a_debug_link_leads_only_to_its_own_build(build_id, tmp_path):
    program = split_off_debug_file(tmp_path, f"-Wl,--build-id={build_id}")
    assert places(program) == WHOLE
    copy(tmp_path, f"-Wl,--build-id={build_id}", "-O2", name="app.debug")
    assert only_note(program).endswith("app.debug is of no use: it belongs to another build")


def test_a_debug_file_may_have_the_name_of_its_program(tmp_path):
    program = copy(tmp_path, "-Wl,--build-id")
    shell("mkdir .debug; cp app .debug; objcopy -S --add-gnu-debuglink=.debug/app app", tmp_path)
    assert places(program) == WHOLE


def test_mini_debug_info_gives_names(tmp_path):
    program = copy(tmp_path)
    shell("objcopy --only-keep-debug app mini; objcopy -S --keep-symbol=work mini", tmp_path)
    packed = lzma.compress((tmp_path / "mini").read_bytes())
    (tmp_path / "whole.xz").write_bytes(packed)
    (tmp_path / "half.xz").write_bytes(packed[: len(packed) // 2])
    shell("objcopy -S --add-section .gnu_debugdata=half.xz app damaged", tmp_path)
    shell("objcopy -S --add-section .gnu_debugdata=whole.xz app", tmp_path)
    assert places(program)["function"] == {"work": 1000}
    assert "debugdata section is damaged" in trace("--by=function", tmp_path / "damaged").stderr


@pytest.mark.parametrize(
    "flags, link",
    [
        ("", ""),
        pytest.param("-buildmode=pie", "", marks=pytest.mark.slow),
        pytest.param("-buildmode=pie", "-linkmode=external", marks=pytest.mark.slow),
    ],
)
def test_stripped_go_has_names_and_lines(flags, link, tmp_path):
    source = TESTDATA / "symbols/work.go"
    script = f"GOCACHE=$PWD/cache {tool('go')} build {flags} -ldflags='-s -w {link}' {source}"
    shell(script, tmp_path)
    found = places(tmp_path / "work", opcode="bswap")
    assert found["function"]["main.work"] == found["line"][f"{source}:10"] == 1000
    assert found["notes"] == []


def test_a_library_keeps_its_names_when_it_is_deleted(tmp_path):
    assert places(build("symbols/loader.c"), "delete", copy(tmp_path, *AS_LIBRARY)) == WHOLE


def test_a_library_in_a_memfd_has_names():
    command = [build("symbols/loader.c"), "memfd", build(SOURCE, *AS_LIBRARY)]
    assert places(*command) == WHOLE


def test_attaching_finds_files_that_were_replaced(tmp_path):
    loader = shutil.copy(build("symbols/loader.c"), tmp_path)
    library = copy(tmp_path, *AS_LIBRARY)
    with start([loader, "wait", library]) as process:
        assert process.stdout.readline() == "ready\n"
        os.unlink(loader)
        os.replace(copy(tmp_path, name="new"), library)
        result = trace("--count", "--by=function", "--limit=50000", "-p", str(process.pid))
    names = {row["name"] for row in result.report["by"]["function"]}
    if cannot_follow_map_files():
        assert "main" in names and "deleted or replaced, and reaching it" in result.stderr
    else:
        assert names >= {"main", "work"}


def test_a_debug_link_is_followed_in_another_mount_namespace(tmp_path):
    (tmp_path / "image").mkdir()
    (tmp_path / "inside").mkdir()
    split_off_debug_file(tmp_path / "image")
    command = in_namespace("mount --bind image inside; inside/app; umount inside")
    assert places(*command, cwd=tmp_path) == WHOLE


@pytest.mark.parametrize("root", ["image", "inside"])
@pytest.mark.parametrize("place", ["app.debug", ".build-id/01/234567.debug"])
def test_debug_files_are_found_in_the_root_of_the_process(root, place, tmp_path):
    debug_file = tmp_path / "image/usr/lib/debug" / place
    debug_file.parent.mkdir(parents=True)
    (tmp_path / "inside").mkdir()
    split_off_debug_file(tmp_path / "image", "-static", "-Wl,--build-id=0x01234567")
    os.rename(tmp_path / "image/app.debug", debug_file)
    command = in_namespace(f"mount --bind image inside; unshare --root={root} /app")
    assert places(*command, cwd=tmp_path) == WHOLE


def test_many_files_need_few_descriptors(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

    libraries = [copy(tmp_path, *AS_LIBRARY, name=f"{n}.so") for n in range(60)]
    found = places(build("symbols/loader.c"), "plain", *libraries, preexec_fn=limit)
    assert found == {"function": {"work": 60_000}, "line": {LINE: 60_000}, "notes": []}


def test_one_note_gives_the_cause(tmp_path):
    assert only_note(build(SOURCE, "-g0")).endswith("no debug information (compile with -g)")
    assert only_note(build(SOURCE, "-s")).endswith("it is stripped, and no debug file was found")
    copy(tmp_path)
    shell("objcopy --update-section .debug_line=app app damaged", tmp_path)
    assert "its debug information is damaged" in only_note(tmp_path / "damaged")


def test_there_is_no_note_of_what_was_not_asked_for_or_of_system_libraries():
    assert "note" not in trace("--count", build(SOURCE, "-s")).stderr
    assert "note" not in trace("--by=function", build(SOURCE, "-g0")).stderr
    assert "note" not in trace("--by=line", build(SOURCE, "-Wl,--no-as-needed", "-lgcc_s")).stderr


def test_a_recording_holds_names_and_causes(tmp_path):
    split_off_debug_file(tmp_path, "-Wl,--build-id=none")
    copy(tmp_path, "-s", name="stripped")
    command = ["sh", "-c", "./app; ./stripped"]
    live = places("--trace=xtr:run.xtr", *command, cwd=tmp_path)
    shell("rm app app.debug stripped", tmp_path)
    assert places("--replay", tmp_path / "run.xtr") == live
    assert live["line"][LINE] == 1000 and len(live["notes"]) == 1
