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
