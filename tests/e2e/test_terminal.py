"""Ctrl-C, Ctrl-Z and fg, typed at an interactive shell on a terminal."""

import json
import os
import pty
import select
import shlex

import pytest
from harness import XTRACE, start, tool, wait_until
from watch import children, scene, state

PROMPT = "prompt>"


class Shell:
    def __init__(self, terminal, pid):
        self.terminal, self.pid, self.unread = terminal, pid, ""

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def expect(self, text):
        while text not in self.unread:
            assert select.select([self.terminal], [], [], 30)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.terminal, 4096).decode(errors="replace")
        self.unread = self.unread.split(text, 1)[1]

    def expect_status(self, status):
        self.expect(PROMPT)
        self.type("echo status=$?\n")
        self.expect(f"status={status}\r")

    def trace(self, engine, file, name):
        """Returns the ids of xtrace and of the program, once that is ready."""
        command = [XTRACE, f"--engine={engine}", "--format=json", "-o", file, *scene(name)]
        self.type(shlex.join(map(str, command)) + "\n")
        self.expect("ready\r")
        (tracer,) = children(self.pid)
        return tracer, *children(tracer)


@pytest.fixture
def shell():
    terminal, other_end = pty.openpty()
    command = [tool("setsid"), "--ctty", tool("bash"), "--norc", "--noediting", "-i"]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], other_end)
    with start(command, env={"PS1": PROMPT, "HISTFILE": ""}, process_group=None, **streams) as bash:
        os.close(other_end)
        shell = Shell(terminal, bash.pid)
        shell.expect(PROMPT)
        yield shell
        os.close(terminal)


def test_ctrl_c_ends_the_program_and_gives_the_report(shell, engine, tmp_path):
    shell.trace(engine, tmp_path / "report", "spin")
    shell.type("\x03")
    shell.expect_status(130)
    report = json.loads((tmp_path / "report").read_text())
    assert report["instructions"] > 0 and not report["complete"]


def test_ctrl_c_reaches_the_programs_handler(shell, engine, tmp_path):
    shell.trace(engine, tmp_path / "report", "handles_interrupt")
    shell.type("\x03")
    shell.expect("interrupted")
    shell.expect_status(3)


@pytest.mark.parametrize("name", ["spin", "in_read"])
def test_ctrl_z_and_fg(shell, engine, name, tmp_path):
    tracer, program = shell.trace(engine, tmp_path / "report", name)
    for _ in range(2):
        shell.type("\x1a")
        shell.expect("Stopped")
        assert (state(tracer), state(program)) == ("T", "t")
        shell.expect(PROMPT)
        shell.type("fg\n")
        wait_until(lambda: state(tracer) != "T" and state(program) != "t")
    shell.type("\x04")
    shell.expect("ok\r")
    shell.expect_status(0)
    assert json.loads((tmp_path / "report").read_text())["complete"]
