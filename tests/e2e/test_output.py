"""Where reports go: files, links, pipes, full disks, closed descriptors and terminals."""

import csv
import json
import os
import pty
import re
import resource
import signal
import stat
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from harness import XTRACE, run, start, wait_until, xtrace

COUNT = "46 instructions\n"


def test_file_names_expand(probe, tmp_path):
    result = xtrace("-i", "-o", "%q{RANK}-%p-%t-%%", probe, "pid", env={"RANK": "3"}, cwd=tmp_path)
    pid = int(result.stdout)
    assert os.listdir(tmp_path) == [f"3-{pid}-0-%.{pid}"]


def test_pin_files_have_pins_names(loop, tmp_path):
    assert xtrace("--format=pin", loop, cwd=tmp_path).returncode == 0
    assert sorted(os.listdir(tmp_path)) == ["jumpmix.out", "memaccess.out", "regcount.txt"]
    published = "Read Register Count (Analysis):70\nWrite Register Count (Analysis):69\n"
    assert (tmp_path / "regcount.txt").read_text().startswith(published)
    assert xtrace("--format=pin", "--regs", "-o", "-", loop).stdout.startswith(published)


def test_csv_reads_back(probe):
    text = xtrace("--format=csv", "--by=module", "-o", "-", probe, 'a,"b').stdout
    rows = list(csv.DictReader(text.splitlines()))
    values = {(row["name"], row["metric"]): row["value"] for row in rows}
    assert values["", "command"] == f'{probe} a,"b'
    assert values["probe", "memaccess.reads"] == values["", "memaccess.reads"] != "0"


@pytest.mark.parametrize("name", ["missing/report", ".", "new/", "x" * 300])
def test_a_wrong_output_stops_the_run_before_it_starts(probe, name, tmp_path):
    result = xtrace("-o", name, probe, "pid", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (125, "")
    assert re.fullmatch(f"xtrace: cannot write the report to {name}: .+\n", result.stderr)


def test_a_report_replaces_the_old_and_keeps_its_mode(loop, tmp_path):
    file = tmp_path / "report"
    file.write_text("old\n" * 100)
    file.chmod(0o640)
    xtrace("--count", "-o", file, loop)
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (COUNT, 0o640)
    assert os.listdir(tmp_path) == ["report"]


def test_the_program_sees_no_file_of_ours(probe, tmp_path):
    listing = xtrace("-o", "report", probe, "directory", cwd=tmp_path).stdout
    assert sorted(listing.split()) == [".", ".."]


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_links_are_written_through(loop, link, tmp_path):
    (tmp_path / "target").write_text("old\n" * 100)
    link(tmp_path / "target", tmp_path / "link")
    xtrace("--count", "-o", tmp_path / "link", loop)
    assert (tmp_path / "target").read_text() == COUNT


def test_a_fifo_is_written_through(loop, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with start([XTRACE, "--count", "-o", tmp_path / "fifo", loop]) as process:
        assert (tmp_path / "fifo").read_text() == COUNT
        assert process.wait() == 0


def test_waiting_for_a_fifos_reader_can_be_interrupted(probe, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with start([XTRACE, "-o", tmp_path / "fifo", probe, "pid"]) as process:
        state = Path(f"/proc/{process.pid}/stat")
        wait_until(lambda: " (xtrace) S " in state.read_text())
        process.terminate()
        assert process.communicate(timeout=10) == ("", "")
        assert process.returncode == -signal.SIGTERM


def test_dev_stdout_follows_the_programs_output(probe, tmp_path):
    with open(tmp_path / "log", "w") as log:
        xtrace("--count", "-o", "/dev/stdout", probe, "aslr", stdout=log)
    assert re.fullmatch(r"off\n[\d,]+ instructions\n", (tmp_path / "log").read_text())


def test_a_full_device_is_an_error(loop):
    result = xtrace("-o", "/dev/full", loop)
    assert result.returncode == 125 and "No space left" in result.stderr
    with open("/dev/full", "w") as full:
        assert xtrace("--help", stdout=full).returncode == 125


@pytest.mark.parametrize("name", ["report", "link"])
def test_a_failed_write_leaves_the_old_report(loop, name, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "report").write_text("old\n")
    (tmp_path / "link").symlink_to("report")
    result = xtrace("-o", name, loop, cwd=tmp_path, preexec_fn=limit_files)
    assert result.returncode == 125 and "File too large" in result.stderr
    assert (tmp_path / "report").read_text() == "old\n"
    assert sorted(os.listdir(tmp_path)) == ["link", "report"]


def test_a_reader_that_has_gone_is_an_error(loop):
    reader, writer = os.pipe()
    os.close(reader)
    result = xtrace("-o", "-", loop, stdout=writer)
    os.close(writer)
    assert result.returncode == 125 and "Broken pipe" in result.stderr


def test_the_program_keeps_its_sigpipe(probe):
    assert xtrace(probe, "sigpipe").stdout == "default\n"


@pytest.mark.parametrize("closed", [[], [0], [1], [2], [0, 1, 2]])
def test_the_program_gets_no_descriptor_of_ours(probe, closed, tmp_path):
    def close():
        for descriptor in closed:
            os.close(descriptor)

    (tmp_path / "link").symlink_to("report")
    options = ["--format=json", "-o", tmp_path / "link"]
    result = xtrace(*options, probe, "descriptors", preexec_fn=close)
    assert result.returncode == run([probe, "descriptors"], preexec_fn=close).returncode
    assert json.loads((tmp_path / "report").read_text())["complete"]


@contextmanager
def on_terminal(*arguments, env=None):
    """Runs xtrace with stderr on a terminal. Yields it, and a function that reads up to a text."""
    master, slave = pty.openpty()
    seen = bytearray()

    def read(until=None):
        with suppress(OSError):  # the end, on a terminal
            while not (until and until.encode() in seen):
                seen.extend(os.read(master, 4096))
        return seen.decode(errors="replace")

    with start([XTRACE, *arguments], env=env, stderr=slave) as process:
        os.close(slave)
        yield process, read
    os.close(master)


@pytest.mark.parametrize(
    "env, colour, bar",
    [({}, True, "####"), ({"NO_COLOR": "1", "LC_ALL": "C.UTF-8"}, False, "████")],
)
def test_a_terminal_gets_bars_and_colour(loop, env, colour, bar):
    with on_terminal("--branches", loop, env=env) as (_, read):
        text = read()
    assert bar in text and ("\033[" in text) == colour


def test_a_long_run_shows_progress_and_ctrl_c_reports_it(probe):
    with on_terminal("--count", probe, "spin", env={"NO_COLOR": "1"}) as (process, read):
        assert re.search(r"xtrace: [\d,]+ instructions in \d+ s, now in main", read("(probe)"))
        os.killpg(process.pid, signal.SIGINT)
        assert re.search(r"\r\033\[K[\d,]+ instructions", read())
        assert process.wait() == -signal.SIGINT


def test_an_interrupted_run_is_reported_before_the_program_ends(probe):
    with start([XTRACE, "--format=json", "-o", "-", probe, "spin"]) as process:
        assert process.stdout.readline() == "spinning\n"
        process.send_signal(signal.SIGTERM)
        report = json.loads("".join(iter(process.stdout.readline, "}\n")) + "}")
    assert (report["complete"], report["exit"]) == (False, {"signal": signal.SIGTERM})
