"""Installation outside the checkout, from a git URL and from the release archive."""

import json
import shutil
import sys

import pytest
from harness import ROOT, TESTDATA, XTRACE, build, part_like, run, tool

pytestmark = pytest.mark.skipif(
    b"__asan_init" in XTRACE.read_bytes(), reason="makes its own builds, with no sanitizer"
)


def succeed(*command, **options):
    result = run([tool(command[0]), *command[1:]], timeout=900, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def clone(folder):
    """A clone of the tree as it is now, committed or not."""
    git = ["git", f"--git-dir={folder}/origin.git", "-c", "user.name=x", "-c", "user.email="]
    succeed(*git, "init", "--bare")
    succeed(*git, f"--work-tree={ROOT}", "add", "--all")
    succeed(*git, f"--work-tree={ROOT}", "commit", "--message=Snapshot")
    succeed("git", "clone", f"file://{folder}/origin.git", folder / "clone")
    return folder / "clone"


def contents(tree):
    """The mode and the bytes of each file."""
    files = (path for path in tree.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {
        path.relative_to(tree): (path.stat().st_mode & 0o700, path.read_bytes()) for path in files
    }


def unpacked_archive(folder):
    """The release archive, which is checked to be like a clone, so that one build tests both."""
    source = clone(folder)
    cloned = contents(source)
    succeed("meson", "setup", "build", cwd=source)
    succeed("meson", "dist", "-C", "build", "--no-tests", cwd=source)
    (archive,) = source.glob("build/meson-dist/xtrace-*.tar.xz")
    succeed("tar", "xf", archive, cwd=folder)
    unpacked = folder / archive.name.removesuffix(".tar.xz")
    assert {path for path, _ in contents(unpacked).items() ^ cloned.items()} == set()
    return unpacked


def test_an_installation_counts_and_builds_a_plugin_and_a_reader(tmp_path):
    prefix, sources = tmp_path / "prefix", tmp_path / "sources"
    sources.mkdir()
    source = unpacked_archive(sources)
    options = f"--prefix={prefix}", "--libdir=lib", "--buildtype=plain"
    succeed("meson", "setup", "build", *options, cwd=source)
    succeed("ninja", "product", cwd=source / "build")
    succeed("meson", "install", "-C", "build", "--no-rebuild", cwd=source)
    shutil.copy(source / "docs/examples/lengths.c", tmp_path)
    shutil.copy(source / "docs/examples/taken.c", tmp_path)
    shutil.rmtree(sources)

    assert {str(path.relative_to(prefix)) for path in prefix.rglob("*") if path.is_file()} == {
        "bin/xtrace",
        "bin/xtrace-valgrind",
        "lib/libxtrace.so",
        "lib/libxtrace.so.1",
        "lib/libxtrace.so.1.0.0",
        "lib/pkgconfig/libxtrace.pc",
        "share/bash-completion/completions/xtrace",
        "share/man/man1/xtrace.1",
        "share/man/man1/xtrace-valgrind.1",
        "share/pkgconfig/xtrace.pc",
        "share/zsh/site-functions/_xtrace",
        *(str(header.relative_to(ROOT)) for header in ROOT.glob("include/xtrace/*.h")),
    }

    def installed(*arguments):
        command = [prefix / "bin/xtrace", "--format=json", "-o-", *arguments]
        return json.loads(run(command, cwd=tmp_path).stdout)

    expected = json.loads((TESTDATA / "counts/register_loop.json").read_text())
    assert part_like(installed(build("counts/register_loop.s")), expected) == expected

    search = {"PKG_CONFIG_LIBDIR": str(prefix / "share/pkgconfig")}
    flags = succeed("pkg-config", "--cflags", "--libs", "xtrace", env=search).split()
    succeed("cc", "-shared", "-fPIC", "-o", "lengths.so", "lengths.c", *flags, cwd=tmp_path)
    report = installed("--plugin=lengths.so", build("plugins/sweep.s"))
    assert report["plugins"]["lengths"]["by_length"]["3"] == {"instructions": 48}

    search = {"PKG_CONFIG_LIBDIR": str(prefix / "lib/pkgconfig")}
    flags = succeed("pkg-config", "--cflags", "--libs", "libxtrace", env=search).split()
    succeed("cc", "-o", "taken", "taken.c", *flags, f"-Wl,-rpath,{prefix}/lib", cwd=tmp_path)
    installed("--trace=xtr:loop.xtr", build("counts/register_loop.s"))
    assert run([tmp_path / "taken", tmp_path / "loop.xtr"]).stdout == "9 of 10 branches taken\n"


@pytest.mark.slow
def test_pip_installs_the_module_with_its_own_library(tmp_path):
    pytest.importorskip("mesonpy")
    site, source = tmp_path / "site", clone(tmp_path)
    offline = "--no-build-isolation", "--no-index", "--no-deps", "--no-cache-dir"
    succeed(sys.executable, "-m", "pip", "install", *offline, f"--target={site}", source)
    shutil.rmtree(source)

    assert (site / "xtrace/py.typed").exists()
    script = "import sys, xtrace; print(sum(map(len, xtrace.Reader(sys.argv[1], [0]))))"
    run([XTRACE, f"--trace=xtr:{tmp_path}/loop.xtr", build("counts/register_loop.s")])
    command = sys.executable, "-c", script, tmp_path / "loop.xtr"
    assert succeed(*command, env={"PYTHONPATH": str(site)}) == "46\n"
