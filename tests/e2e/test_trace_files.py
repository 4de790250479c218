"""Where traces go: names, threads, compression, FIFOs, and failures."""

import gzip
import lzma
import os
import re
import resource
import select
import signal
import subprocess
import zlib
from pathlib import Path

import pytest
from harness import XTRACE, build, run, start, tool, trace, wait_until, xtrace

PIPE_PAGE = 4096
POLL = "7"  # the system call


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    return tmp_path / "fifo"


def names_in(folder):
    return sorted(os.listdir(folder))


def instructions_in(lackey):
    return lackey.count("I  ")


def wait_until_full(reader):
    with open(f"/proc/self/fd/{reader.fileno()}", "wb") as writer:
        wait_until(lambda: not select.select([], [writer], [], 0)[1])


def test_default_files_and_no_default_reports(tmp_path):
    kinds = "regcount leave tejas champsim pinatrace lackey bbv,interval=1k".split()
    result = xtrace(*(f"--trace={kind}" for kind in kinds), tool("true"), cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert names_in(tmp_path) == [
        "champsim.trace.xz",
        "lackey.out",
        "leave.out",
        "pinatrace.out",
        "regcount.out",
        "tejas_0.gz",
        "xtrace.bb",
    ]


def test_a_report_can_be_asked_for_too(loop):
    assert xtrace("--trace=lackey:/dev/null", "--count", loop).stderr == "46 instructions\n"
    report = trace("--trace=lackey:/dev/null", loop).report
    assert report["instructions"] == 46 and "regcount" not in report


@pytest.mark.parametrize(
    "option, complaint",
    [
        ("pin", "takes text, regcount, leave, sync, tejas, champsim, pinatrace, lackey"),
        ("text,out.txt", "no key 'out.txt', only values; a file's name goes after a colon"),
        ("bbv,timer=1", "no key 'timer', only interval"),
        ("bbv,interval=0", "a count above 0"),
        ("bbv,interval=99999999999G", "not '99999999999G'"),
        ("tejas,timer", "takes a count"),
        ("text:", "needs a file's name"),
        ("text:%q{UNSET}", "UNSET, which is not set"),
        ("text:missing/file", "missing/file: No such file or directory"),
        ("champsim:a.zst", "cannot be a .zst file"),
        ("text:./old", "two traces cannot both be written to ./old"),
        ("text:report", "the report would replace the trace"),
        ("xtr:./report", "the report would replace the trace"),
    ],
)
def test_a_wrong_option_runs_nothing_and_changes_nothing(option, complaint, tmp_path):
    (tmp_path / "old").write_text("old\n")
    options = ["-o", "report", "--trace=lackey:old", "--trace=leave:new", f"--trace={option}"]
    result = xtrace(*options, tool("touch"), "ran", cwd=tmp_path)
    assert result.returncode == 125 and complaint in result.stderr
    assert result.stderr.count("\n") == 1
    assert names_in(tmp_path) == ["old"] and (tmp_path / "old").read_text() == "old\n"


def test_an_old_trace_is_replaced(loop, tmp_path):
    (tmp_path / "old").write_text("old\n" * 100)
    xtrace("--trace=pinatrace:old", loop, cwd=tmp_path)
    assert (tmp_path / "old").read_text() == "#eof\n"


def test_patterns_and_appended_pid(tmp_path):
    options = ["-i", "--trace=leave:%q{RANK}-%p-%t%%:.gz"]
    pid = xtrace(*options, "sh", "-c", "printf $$", cwd=tmp_path, env={"RANK": "7"}).stdout
    assert gzip.open(tmp_path / f"7-{pid}-0%:.gz.{pid}").readline() == b"tool activated\n"


def test_the_program_sees_no_descriptor_of_ours(tmp_path):
    command = [tool("ls"), "/proc/self/fd"]
    assert xtrace("--trace=leave", *command, cwd=tmp_path).stdout == run(command).stdout


def test_dev_stdout_keeps_the_programs_output(tmp_path):
    with open(tmp_path / "log", "w") as log:
        xtrace("--trace=pinatrace:/dev/stdout", tool("echo"), "hello", stdout=log)
    text = (tmp_path / "log").read_text()
    assert re.fullmatch(r"(0x\w+: [RW] 0x\w+\n)+#eof\n", text.replace("hello\n", "", 1))
    assert "hello\n" in text


def test_compressed_files_are_one_stream_of_the_same_bytes(tmp_path):
    options = [f"--trace=lackey:t{ending}" for ending in ("", ".gz", ".xz", ".zst")]
    xtrace(*options, tool("ls"), "/", cwd=tmp_path)
    plain = (tmp_path / "t").read_bytes()
    assert len(plain) > 4 << 20, "too short to be compressed in pieces"
    for name, reader in ("t.gz", zlib.decompressobj(31)), ("t.xz", lzma.LZMADecompressor()):
        same = reader.decompress((tmp_path / name).read_bytes()) == plain
        assert same and reader.eof and not reader.unused_data
    same = run([tool("zstd"), "-dc", tmp_path / "t.zst"], text=False).stdout == plain
    assert same


def test_later_threads_get_files_of_their_own(tmp_path):
    options = ["--by=thread", "--trace=lackey:.a.b.c", "--trace=text:t%t", "--trace=leave"]
    report = trace(*options, "sh", "-c", "(:); :", cwd=tmp_path).report
    assert names_in(tmp_path) == [".a.1.b.c", ".a.b.c", "leave.out", "t0", "t1"]
    written = [instructions_in((tmp_path / name).read_text()) for name in (".a.b.c", ".a.1.b.c")]
    assert written == [row["instructions"] for row in report["by"]["thread"]]
    assert {line[0] for line in (tmp_path / "t1").read_text().splitlines()} == {"1"}


def test_a_stream_holds_only_the_first_thread():
    result = trace("--by=thread", "--trace=lackey:-", "sh", "-c", "(:); :")
    assert "holds only the first thread" in result.stderr
    assert instructions_in(result.stdout) == result.report["by"]["thread"][0]["instructions"]


@pytest.mark.parametrize("threads", [100, pytest.param(1000, marks=pytest.mark.slow)])
def test_many_threads_need_few_descriptors(threads, tmp_path):
    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    arguments = ["--trace=lackey:t.gz", build("real/crowd.c", f"-DCROWD={threads}"), "threads"]
    report = trace(*arguments, cwd=tmp_path, preexec_fn=limit_descriptors).report
    written = [instructions_in(gzip.open(file, "rt").read()) for file in tmp_path.iterdir()]
    assert (len(written), sum(written)) == (threads + 1, report["instructions"])


def test_a_slow_reader_loses_nothing(fifo, tmp_path):
    options = [f"--trace=lackey:{fifo}", f"--trace=lackey:{tmp_path}/copy"]
    with start([XTRACE, *options, tool("true")]) as process, open(fifo, "rb") as reader:
        wait_until_full(reader)
        assert process.poll() is None
        same = reader.read() == (process.wait() or (tmp_path / "copy").read_bytes())
    assert same


def test_a_reader_sees_the_trace_while_the_program_waits(tmp_path, engine):
    os.mkfifo(tmp_path / "t_0.gz")
    command = [XTRACE, f"--engine={engine}", "--trace=tejas:t_%t.gz", build("traces/listener.s")]
    with start(command, cwd=tmp_path, stdin=subprocess.PIPE) as process:
        with open(tmp_path / "t_0.gz", "rb", buffering=0) as reader:
            unpacker, text = zlib.decompressobj(31), b""
            while b" 27 mov edx, 0x1\n" not in text:
                assert select.select([reader], [], [], 20)[0], "the trace is held back"
                text += unpacker.decompress(reader.read(PIPE_PAGE))
            process.stdin.close()
            text += unpacker.decompress(reader.readall())
        assert process.wait() == 0 and text.endswith(b"\n0 -2 8\n")


def test_a_reader_that_goes_away_leaves_the_program_unharmed(fifo, engine):
    script = "i=0; while [ $i -lt 2000 ]; do i=$((i + 1)); done; echo $i"
    command = [XTRACE, f"--engine={engine}", f"--trace=lackey:{fifo}", "sh", "-c", script]
    with start(command) as process:
        with open(fifo) as reader:
            reader.readline()
        complaint = f"xtrace: cannot write the trace to {fifo}: its reader has gone away\n"
        assert process.communicate(timeout=60) == ("2000\n", complaint)
        assert process.returncode == 125


@pytest.mark.parametrize("to_stdout", [False, True])
def test_a_stalled_reader_does_not_make_us_deaf(fifo, to_stdout):
    command = [XTRACE, f"--trace=lackey:{'-' if to_stdout else fifo}", tool("sleep"), "600"]
    with start(command) as process, process.stdout if to_stdout else open(fifo) as reader:
        wait_until_full(reader)
        # What filled the pipe may have been all that xtrace had to write so far.
        wait_until(lambda: Path(f"/proc/{process.pid}/syscall").read_text().split()[0] == POLL)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=60) != 0
        assert "interrupted while waiting for a reader" in process.stderr.read()


@pytest.mark.parametrize("name", ["/dev/full", "big", "big.gz"])
def test_a_full_disk_leaves_the_program_unharmed(name, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))

    arguments = [f"--trace=text:{name}", tool("echo"), "done"]
    result = xtrace(*arguments, cwd=tmp_path, preexec_fn=limit_files)
    assert (result.returncode, result.stdout) == (125, "done\n")
    assert re.fullmatch(
        f"xtrace: cannot write the trace to {name}: (No space.*|File too large)\n", result.stderr
    )


def test_a_failure_at_the_last_write_is_an_error(loop):
    result = xtrace("--trace=pinatrace:/dev/full", loop)
    assert result.returncode == 125 and "No space left" in result.stderr


def test_an_interrupted_run_ends_its_trace(tmp_path):
    command = [XTRACE, "--trace=pinatrace:t.xz", "sh", "-c", "echo; read line"]
    with start(command, cwd=tmp_path, stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        process.wait(timeout=60)
        assert "the pinatrace trace is incomplete" in process.stderr.read()
    assert lzma.open(tmp_path / "t.xz").read().endswith(b"\n#eof\n")
