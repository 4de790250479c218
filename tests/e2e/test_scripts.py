"""The scripts and the build files, where something is missing, too old, or fails."""

import shutil
import sys

import pytest
from harness import ROOT, run, tool


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def install_packages(folder, zydis="4.0.0-1", status=0, **variables):
    """Runs the script as root on a system with no packages, whose apt-get only takes notes."""
    tool("dpkg")
    write_script(folder / "id", "echo 0")
    write_script(folder / "dpkg-query", "exit 1")
    write_script(folder / "apt-cache", f"echo '  Candidate: {zydis}'")
    write_script(folder / "apt-get", f'echo "$*" >>{folder}/calls; echo chatter; exit {status}')
    env = {"PATH": f"{folder}:/usr/bin:/bin"} | variables
    result = run([ROOT / "scripts/install-packages", "build"], env=env)
    return result, (folder / "calls").read_text().split()


def test_installing_takes_two_lines(tmp_path):
    result, words = install_packages(tmp_path)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (0, "", 2)
    assert {"install", "meson", "libzydis-dev"} <= set(words)


def test_the_package_manager_is_heard_when_it_fails(tmp_path):
    result, _ = install_packages(tmp_path, status=100)
    assert result.returncode == 1 and "chatter" in result.stderr


@pytest.mark.parametrize("zydis, said", [("3.2.1-1", "3.2.1-1"), ("(none)", "none")])
def test_nothing_is_installed_where_zydis_is_too_old(tmp_path, zydis, said):
    result, words = install_packages(tmp_path, zydis)
    assert result.returncode == 1 and "install" not in words
    assert f"needs libzydis-dev 4 or later, and this system offers {said}." in result.stderr


def test_a_package_can_be_left_out(tmp_path):
    result, words = install_packages(tmp_path, "3.2.1-1", SKIP_PACKAGES="libzydis-dev")
    assert result.returncode == 0 and "meson" in words and "libzydis-dev" not in words


def test_the_build_refuses_an_old_zydis(tmp_path):
    (tmp_path / "Zydis").mkdir()
    (tmp_path / "Zydis/Zydis.h").write_text("#define ZYDIS_VERSION 0x0003000200010000\n")
    command = [tool("meson"), "setup", tmp_path / "build", ROOT]
    result = run(command, env={"CFLAGS": f"-I{tmp_path}"})
    assert result.returncode and "needs Zydis 4 or later, and this is Zydis 3" in result.stdout


def run_tests(folder, meson_lines):
    """What scripts/test prints, and its status, for a project of these lines."""
    (folder / "meson.build").write_text(f"project('sample')\n{meson_lines}\n")
    assert run([tool("meson"), "setup", "build"], cwd=folder).returncode == 0
    result = run([sys.executable, ROOT / "scripts/run_tests.py", "build"], cwd=folder)
    return result.returncode, result.stdout.splitlines()


def test_many_long_failures_take_a_screenful(tmp_path):
    (tmp_path / "test_sample.py").write_text(
        "import pytest\n"
        "@pytest.mark.parametrize('n', range(12))\n"
        "def test_small(n):\n"
        "    assert n < 2, ('long ' * 99 + '\\n') * 99\n"
    )
    write_script(
        tmp_path / "unit",
        "printf '[ RUN      ] %s\\n[%s] %s\\n' a '       OK ' a b '  FAILED  ' b\n"
        "echo '[  FAILED  ] b'; echo '[  ERROR   ] --- 1 != 2' >&2; exit 1",
    )
    write_script(tmp_path / "dies", "seq 999; kill -KILL $$")
    pytest_arguments = ["-m", "pytest", str(tmp_path), f"--junitxml={tmp_path}/results.xml"]
    status, lines = run_tests(
        tmp_path,
        "test('unit', find_program('unit'), is_parallel: false)\n"
        "test('dies', find_program('dies'), is_parallel: false)\n"
        f"test('e2e', find_program('{sys.executable}'), args: {pytest_arguments})",
    )
    assert status and len(lines) <= 24 and max(map(len, lines)) <= 160
    assert lines[:2] == ["FAILED unit: b", "    1 != 2"] and "    999" in lines
    assert "FAILED test_sample.py::test_small[2]" in lines
    assert lines[-3:] == [
        "and 9 more",
        "The full log is build/meson-logs/testlog.txt",
        "3 passed, 12 failed, 0 skipped",
    ]


def test_a_missing_pytest_fails(tmp_path):
    shutil.copy(ROOT / "tests/missing", tmp_path)
    suites = (ROOT / "tests/e2e/meson.build").read_text().replace("'pytest-3', 'pytest'", "'none'")
    programs = "".join(f"{name} = missing\n" for name in ("xtrace", "xtrace_valgrind", "libxtrace"))
    status, lines = run_tests(tmp_path, f"missing = find_program('missing')\n{programs}{suites}")
    assert status and "pytest is missing" in lines[1]
    assert lines[-1] == "0 passed, 2 failed, 0 skipped"
