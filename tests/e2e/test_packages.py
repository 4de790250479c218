"""What scripts/make-deb and scripts/make-tarball have left in the folder XTRACE_PACKAGES."""

import json
import lzma
import os
import re
import shutil
from pathlib import Path

import pytest
from harness import ROOT, TESTDATA, XTRACE, build, part_like, run, tool

LOOP = json.loads((TESTDATA / "counts/register_loop.json").read_text())
HEADERS = {str(header.relative_to(ROOT)) for header in ROOT.glob("include/xtrace/*.h")}


def output_of(*command, **options):
    result = run(command, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def made(pattern):
    if "XTRACE_PACKAGES" not in os.environ:
        pytest.skip("XTRACE_PACKAGES is not set")
    (file,) = Path(os.environ["XTRACE_PACKAGES"]).glob(pattern)
    return file


def files_in(tree):
    return {str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file()}


def test_the_debian_package_counts_and_cannot_be_taken_for_the_x11_tracer(tmp_path):
    package = made("*.deb")

    def field(name):
        return output_of("dpkg-deb", "--field", package, name).strip()

    assert (field("Package"), field("Conflicts")) == ("xtrace-x86", "xtrace")
    assert output_of(XTRACE, "--version").startswith(f"xtrace {field('Version')}\n")
    assert re.search(r"libc6 \(>= .*libcapstone.*libdw1.*libzydis", field("Depends"))

    output_of("dpkg-deb", "--extract", package, tmp_path)
    prefix = tmp_path / "usr"
    assert files_in(prefix) >= HEADERS | {
        "bin/xtrace-valgrind",
        "lib/x86_64-linux-gnu/libxtrace.so.1",
        "share/doc/xtrace-x86/copyright",
        "share/man/man1/xtrace.1.gz",
    }
    assert "prefix=/usr\n" in (prefix / "share/pkgconfig/xtrace.pc").read_text()
    loop = build("counts/register_loop.s")
    report = json.loads(output_of(prefix / "bin/xtrace", "--format=json", "-o-", loop))
    assert part_like(report, LOOP) == LOOP


@pytest.fixture
def unpacked(tmp_path):
    output_of("tar", "xf", made("*.tar.gz"), "--strip-components=1", "-C", tmp_path)
    return tmp_path


@pytest.fixture
def alone(unpacked):
    """Runs a command on a system that has only the tarball's files, /proc and what a test adds."""
    (unpacked / "proc").mkdir()
    unshare = tool("unshare"), "--map-root-user", "--pid", "--fork", "--mount-proc"
    if run([*unshare, "true"]).returncode:
        pytest.skip("namespaces are not allowed here")
    return lambda *command: output_of(*unshare, f"--root={unpacked}", *command)


def test_the_tarball_has_manuals_headers_and_licences(unpacked):
    assert files_in(unpacked) >= HEADERS | {
        f"share/man/man1/{page.name}" for page in ROOT.glob("man/*")
    }
    licences = " ".join(files_in(unpacked / "share/doc/xtrace/licences"))
    libraries = "libc6 capstone zydis libelf libdw iberty jansson zlib lzma zstd LGPL-2.1 LGPL-3"
    assert [name for name in libraries.split() if name not in licences] == []


def test_the_static_programs_work_with_no_library(unpacked, alone):
    shutil.copy(build("counts/register_loop.s"), unpacked / "loop")
    shutil.copy(build("reports/stages.c", "-g", "-gz", "-static"), unpacked / "stages")

    def report(*arguments):
        return json.loads(alone("/bin/xtrace", "--format=json", "-o-", *arguments))

    traces = [f"--trace={trace}" for trace in ("xtr:run.xtr", "text:run.xz", "text:run.zst")]
    assert part_like(report(*traces, "--regs", "--branches", "--mem", "./loop"), LOOP) == LOOP
    assert report("--replay", "run.xtr")["instructions"] == LOOP["instructions"]
    text = lzma.decompress((unpacked / "run.xz").read_bytes()).decode()
    assert "syscall" in text and text == output_of(tool("zstd"), "-dc", unpacked / "run.zst")

    alone("/bin/xtrace", "--calls", "--by=line", "--format=json", "-orun.json", "./stages")
    saved = json.loads((unpacked / "run.json").read_text())
    assert "sum" in {function["name"] for function in saved["calls"]["functions"]}
    assert any("stages.c:" in line["name"] for line in saved["by"]["line"])
    assert "</html>" in alone("/bin/xtrace", "--merge", "--format=html", "run.json")

    alone("/bin/xtrace-valgrind", "--tool=cachegrind", "--cachegrind-out-file=out", "./loop")
    assert f"summary: {LOOP['instructions']}\n" in (unpacked / "out").read_text()


def test_the_static_program_says_that_it_cannot_load_plugins(unpacked):
    result = run([unpacked / "bin/xtrace", "--plugin=lengths.so", "true"])
    assert result.returncode == 125 and "linked statically, and cannot load" in result.stderr
