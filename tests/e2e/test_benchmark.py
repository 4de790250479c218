"""The benchmark, on its shortest workload. No time is judged."""

import re
import sys

from harness import ROOT, XTRACE, run


def test_a_run_that_fails_gives_no_figure():
    script = [sys.executable, "-B", ROOT / "scripts/bench/main.py", "--xtrace", XTRACE]
    result = run([*script, "--tools=xtrace", "--with=--no-such-option", "--repeats=1", "true"])
    assert result.returncode == 1
    assert re.search(r"^\| true \| [\d.]+ \| [\d.]+ \| failed \|$", result.stdout, re.M)
    assert re.search(r"MB:\n\n.*\n.*\n\| true \| [1-9]\d* \| failed \|", result.stdout)


def test_an_example_plugin_is_a_column():
    script = [sys.executable, "-B", ROOT / "scripts/bench/main.py", "--xtrace", XTRACE]
    column = "--with=--plugin=predictor.c,bits=4"
    result = run([*script, "--tools=xtrace", column, "--repeats=1", "true"])
    assert result.returncode == 0, result.stderr
    assert re.search(r"^\| true( \| [\d.]+){3} \|$", result.stdout, re.M)
