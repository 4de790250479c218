"""The completion scripts, in interactive shells on a terminal."""

import os
import pty
import re
import select
from pathlib import Path

import pytest
from harness import TIMEOUT, XTRACE, start, tool, xtrace

SCRIPTS = XTRACE.parent / "src/cli/completion"
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")

# Tab lists what there is, and Ctrl-T shows the line and ends the shell.
BASH_SETUP = rf"""
    . {BASH_COMPLETION}; . {SCRIPTS}/xtrace; complete -W 'its-own' probe
    bind 'set show-all-if-ambiguous on'; bind 'set page-completions off'
    bind -x '"\C-t": echo "<<$READLINE_LINE>>"; exit'; PS1='ready> '
"""
ZSH_SETUP = rf"""
    fpath=({SCRIPTS} $fpath); autoload compinit; compinit -uD; compdef 'compadd its-own' probe
    show() {{ print -r "<<$BUFFER>>"; exit }}; zle -N show; bindkey -e '^T' show
    unsetopt list_ambiguous; LISTMAX=9999; PS1='ready> '
"""


@pytest.fixture(params=["bash", "zsh"])
def press_tab(request, tmp_path):
    """Types a line and a tab; returns the completed line, and all that the shell has shown."""
    if request.param == "bash" and not BASH_COMPLETION.exists():
        pytest.skip("bash-completion is not installed")
    (tmp_path / "saved.json").touch()
    (tmp_path / ".bashrc").write_text(BASH_SETUP)
    (tmp_path / ".zshrc").write_text(ZSH_SETUP)
    options = ["--rcfile", ".bashrc"] if request.param == "bash" else ["--no-globalrcs"]
    command = [tool("setsid"), "--ctty", "--wait", tool(request.param), *options, "-i"]
    environment = {"HOME": str(tmp_path), "TERM": "vt100", "COLUMNS": "200", "LINES": "500"}

    def read_until(terminal, pattern):
        shown = ""
        while not (found := re.search(pattern, shown)):
            assert select.select([terminal], [], [], TIMEOUT)[0], shown
            shown += os.read(terminal, 65536).decode()
        return found, shown

    def press(line):
        terminal, other_end = pty.openpty()
        ends = dict.fromkeys(["stdin", "stdout", "stderr"], other_end)
        with start(command, env=environment, cwd=tmp_path, **ends):
            try:
                read_until(terminal, "ready> ")
                os.write(terminal, f"{line}\t\x14".encode())
                found, shown = read_until(terminal, "<<(.*)>>")
            finally:
                os.close(terminal)
                os.close(other_end)
        return found[1], re.sub(r"\x1b\[[\d;?]*\w", " ", shown)

    return press


def test_the_options_are_those_of_help(press_tab):
    heads = re.findall(r"^  (-\S+(?: --\S+)?)", xtrace("--help").stdout, re.M)
    option = r"(?<![\w-])--?[a-zA-Z][\w-]*"
    listed = re.sub(r" -- .*", "", press_tab("xtrace -")[1])  # zsh's descriptions
    assert set(re.findall(option, listed)) == set(re.findall(option, " ".join(heads)))


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("--form", "--format="),
        ("--mem --by=fu", "--mem --by=function "),
        ("--trace=cham", "--trace=champsim "),
        ("-o sa", "-o saved.json "),
        ("--diff old.json sa", "--diff old.json saved.json "),
        ("--marks probe i", "--marks probe its-own "),
        ("--engine step shuf", "--engine step shuf "),
        ("--trace=text:log --env=A=b probe i", "--trace=text:log --env=A=b probe its-own "),
    ],
)
def test_a_word_is_completed(press_tab, typed, completed):
    assert press_tab(f"xtrace {typed}")[0] == f"xtrace {completed}"
