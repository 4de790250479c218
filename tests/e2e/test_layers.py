"""The tree keeps to src/layers.txt, and the check of that notices each kind of fault."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SOUND = {
    "layers.txt": "low:\nhigh:\n  low\n",
    "low/a.h": "struct a {\n};\n",
    "high/b.c": '#include "low/a.h"\n',
}


def check(folder):
    command = [sys.executable, ROOT / "scripts/check_layers.py", folder]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_tree_keeps_to_its_layers():
    result = check(ROOT / "src")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "changes, fault",
    [
        ({"low/c.c": '#include "high/b.h"\n'}, "low/c.c: low may not include high"),
        (
            {"layers.txt": "high: low\nlow:\n"},
            "layers.txt: high names low, which is not above it",
        ),
        ({"new/c.c": ""}, "new/c.c: layers.txt does not list new"),
        ({"high/a.h": ""}, "a.h is a name in high/a.h and low/a.h"),
        ({"high/c.h": "enum a {\n};\n"}, "a is a name in high/c.h and low/a.h"),
    ],
)
def test_a_fault_is_named(tmp_path, changes, fault):
    for name, text in (SOUND | changes).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    result = check(tmp_path)
    assert (result.returncode, result.stderr) == (1, fault + "\n")
