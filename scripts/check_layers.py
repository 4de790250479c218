#!/usr/bin/env python3
"""Usage: check_layers.py SOURCE_DIRECTORY

Holds the includes to layers.txt, and checks that no two files or types share a name.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'^#include "(.+)/[^/]+"', re.MULTILINE)
TYPE = re.compile(r"^(?:struct|union|enum) (\w+) \{", re.MULTILINE)


def read_layers(path: Path) -> dict[str, list[str]]:
    """What each folder may include, in the file's order. An indented line continues a list."""
    text = re.sub(r"#.*", "", path.read_text())
    rules = re.findall(r"^(\S+):(.*(?:\n .*)*)", text, re.MULTILINE)
    return {folder: allowed.split() for folder, allowed in rules}


def faults_of_order(layers: dict[str, list[str]]) -> Iterator[str]:
    above: set[str] = set()
    for folder, allowed in layers.items():
        for other in sorted(set(allowed) - above):
            yield f"layers.txt: {folder} names {other}, which is not above it"
        above.add(folder)


def faults_of_includes(layers: dict[str, list[str]], sources: dict[Path, str]) -> Iterator[str]:
    for path, text in sources.items():
        folder = str(path.parent)
        if folder not in layers:
            yield f"{path}: layers.txt does not list {folder}"
            continue
        for other in sorted(set(INCLUDE.findall(text)) - {folder, "util", *layers[folder]}):
            yield f"{path}: {folder} may not include {other}"


def faults_of_names(sources: dict[Path, str]) -> Iterator[str]:
    owners = defaultdict(list)
    for path, text in sources.items():
        for name in (path.name, *TYPE.findall(text)):
            owners[name].append(str(path))
    for name, paths in owners.items():
        if len(paths) > 1:
            yield f"{name} is a name in {' and '.join(paths)}"


def main(root: Path) -> int:
    layers = read_layers(root / "layers.txt")
    sources = {path.relative_to(root): path.read_text() for path in sorted(root.rglob("*.[ch]"))}
    faults = [
        *faults_of_order(layers),
        *faults_of_includes(layers, sources),
        *faults_of_names(sources),
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
