#!/usr/bin/env python3
"""Usage: embed.py PAGE.html OUTPUT.c DEPFILE

Puts a page's style sheets and scripts into it, and writes the result as the strings that
page_template.h declares.
"""

import base64
import hashlib
import re
import sys
from pathlib import Path

STYLE_LINKS = re.compile(r'(?:<link rel="stylesheet" href="[^"]+">\s*)+')
SCRIPT = re.compile(r'<script type="module" src="([^"]+)"></script>')
IMPORT = re.compile(r'^import \{[^}]*\} from "\./([^"]+)";\n', re.MULTILINE)
EXPORT = re.compile(r"^export ", re.MULTILINE)


def read(path: Path, inputs: list[Path]) -> str:
    inputs.append(path)
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".html" and re.search(r"</script|</style|<!--", text, re.IGNORECASE):
        sys.exit(f"{path}: this would end the element that holds it")
    return text


def bundle(path: Path, inputs: list[Path]) -> str:
    """A module after all that it imports. They share a scope, so their names must differ."""
    if path in inputs:
        return ""
    text = read(path, inputs)
    imported = "".join(bundle(path.with_name(name), inputs) for name in IMPORT.findall(text))
    return imported + EXPORT.sub("", IMPORT.sub("", text))


def policy_source(text: str) -> str:
    """What lets this text, and no other, run under a Content-Security-Policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def assemble(path: Path, inputs: list[Path]) -> str:
    page = read(path, inputs)
    links, script_element = STYLE_LINKS.search(page), SCRIPT.search(page)
    assert links and script_element
    sheets = re.findall(r'href="([^"]+)"', links[0])
    style = "".join(read(path.with_name(name), inputs) for name in sheets)
    script = bundle(path.with_name(script_element[1]), inputs)
    return (
        page.replace("@STYLE_HASH@", policy_source(style))
        .replace("@SCRIPT_HASH@", policy_source(script))
        .replace(links[0], f"<style>{style}</style>\n")
        .replace(script_element[0], f'<script type="module">{script}</script>')
    )


def c_string(name: str, text: str) -> str:
    def escape(line: bytes) -> str:
        return "".join(
            chr(byte) if 32 <= byte < 127 and byte not in b'"?\\' else f"\\{byte:03o}"
            for byte in line
        )

    lines = "".join(f'\n    "{escape(line)}"' for line in text.encode().splitlines(keepends=True))
    return f"const char {name}[] ={lines};\n"


def main(page: Path, output: Path, depfile: Path) -> int:
    inputs: list[Path] = []
    before, after = assemble(page, inputs).split("@DATA@")
    output.write_text(
        '#include "report/html/page_template.h"\n'
        + c_string("page_before_data", before)
        + c_string("page_after_data", after)
    )
    target, *sources = (str(path).replace(" ", "\\ ") for path in (output, *inputs))
    depfile.write_text(f"{target}: {' '.join(sources)}\n")
    return 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])) if len(sys.argv) == 4 else __doc__)
