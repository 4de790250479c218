"""libxtrace, and the Python module on top of it."""

import re
import sys
import textwrap

import pytest
from harness import ROOT, TESTDATA, XTRACE, build, cpu_has, run, tool, trace, xtrace

FOLDER = XTRACE.parent / "src/library"
LIBRARY = FOLDER / "libxtrace.so"
EXAMPLES = ROOT / "docs/examples"
EVERYTHING = ["-DMORE_KINDS=XTRACE_READ_VALUES|XTRACE_READ_BRANCHES|XTRACE_READ_SIGNALS"]
SANITIZED = b"__asan_init" in XTRACE.read_bytes()


def with_library(source, *more):
    """Under the sanitizers, the program checks that a reader leaves nothing behind."""
    flags = f"-I{ROOT}/include", f"-L{FOLDER}", f"-Wl,-rpath,{FOLDER}", "-lxtrace"
    return build(source, *more, *flags, *["-fsanitize=address,undefined"] * SANITIZED)


def output_of(*command, **options):
    result = run(command, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def digests(*files, flags=()):
    return output_of(with_library("library/digest_reader.c", *flags), *files)


def python(*arguments):
    """In a process of its own, because a sanitizer has to be loaded first."""
    pytest.importorskip("numpy")
    env = {"PYTHONPATH": f"{ROOT}/src/python", "LD_LIBRARY_PATH": str(FOLDER)}
    if SANITIZED:
        runtime = output_of(tool("gcc"), "-print-file-name=libasan.so").strip()
        env |= {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0"}
    return output_of(sys.executable, "-B", *arguments, env=env | {"OPENBLAS_NUM_THREADS": "1"})


def check_in_python(script, *files):
    preamble = "import sys, numpy as np, xtrace\nfrom xtrace import Kind, Reader\n"
    return python("-c", preamble + textwrap.dedent(script), *files)


def record(file, *arguments, flags=(), **options):
    """Returns the digest that a plugin has made of the live run."""
    plugin = build("library/digest_plugin.c", f"-I{ROOT}/include", *flags)
    format = "xtr,values=1" if flags else "xtr"
    result = trace(
        f"--trace={format}:{file}", f"--plugin={plugin}", *arguments, status=None, **options
    )
    return "".join(re.findall(r"^thread \d+: .*\n", result.stdout, re.M))


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    file = tmp_path_factory.mktemp("library") / "copies.xtr"
    return file, record(file, build("library/copies.s"))


@pytest.fixture(scope="module")
def threaded(tmp_path_factory):
    """A recording of several chunks, and its digest."""
    file = tmp_path_factory.mktemp("library") / "threaded.xtr"
    return file, record(file, build("recordings/secret.c"), "abcd", "threaded")


def test_readers_in_several_threads_give_what_a_plugin_saw(copies, threaded):
    assert copies[1].startswith(f"thread 0: {2 + 14 + 2 * 3000 + 5 + 1 + 1} ")
    assert "thread 1: " in threaded[1]
    files, expected = zip(threaded, copies, threaded, threaded)
    assert digests(*files) == "".join(expected)


@pytest.mark.parametrize(
    "source, feature",
    [
        ("traces/vectors.s", "avx2"),
        ("lanes/avx512.s", "avx512f"),
        ("lanes/masks.S", "avx2"),
        ("lanes/masks.S -DAVX512", "avx512bw"),
    ],
)
def test_only_active_lanes_are_read(tmp_path, engine, source, feature):
    if not cpu_has(feature):
        pytest.skip(f"the CPU lacks {feature}")
    for flags in [], EVERYTHING:
        live = record(tmp_path / "run.xtr", build(*source.split()), flags=flags, engine=engine)
        assert live and digests(tmp_path / "run.xtr", flags=flags) == live


def test_values_and_signals_of_a_real_program(tmp_path, copies):
    live = record(tmp_path / "run.xtr", "sh", "-c", "trap : USR1; kill -USR1 $$", flags=EVERYTHING)
    assert live and digests(tmp_path / "run.xtr", flags=EVERYTHING) == live
    assert "error: the recording has no values" in digests(copies[0], flags=EVERYTHING)

    record(tmp_path / "copies.xtr", build("library/copies.s"), flags=EVERYTHING)
    script = """
        (batch,) = Reader(sys.argv[1], [Kind.SIGNAL_ENTER, Kind.SIGNAL_RETURN])
        print(batch.kind.tolist(), batch.address[0])

        (batch,) = Reader(sys.argv[2], xtrace.ACCESSES + xtrace.VALUES)
        data, registers = batch.kind == Kind.DATA, batch.kind == Kind.REGISTER
        source = batch.address[batch.kind == Kind.READ][0]
        assert batch.value[data].tolist() == [0] * 6005 + [int(source) + 3000]
        assert not batch.bytes[:, 8:].any() and batch.value[registers][0] == source
        print(xtrace.register_name(batch.operand[registers][-1]), batch.value[registers][-1])
    """
    lines = check_in_python(script, tmp_path / "run.xtr", tmp_path / "copies.xtr").splitlines()
    assert lines[0] == "[9, 10] 10" and lines[1] in ("edi 3", "rdi 3")


def test_a_recording_of_format_1_is_read_whole():
    file = TESTDATA / "recordings/version1.xtr"
    plugin = build("library/digest_plugin.c", f"-I{ROOT}/include")
    assert digests(file) == trace("--replay", file, f"--plugin={plugin}").stdout != ""


def test_a_faulty_file_gives_what_came_before_and_then_an_error(tmp_path, threaded):
    whole = threaded[0].read_bytes()
    plugin = build("library/digest_plugin.c", f"-I{ROOT}/include")
    faults = {
        "truncated": whole[:-9],
        "damaged": whole[:-20] + bytes([whole[-20] ^ 1]) + whole[-19:],
        "something follows": whole + b"x",
    }
    for word, content in faults.items():
        file = tmp_path / "faulty.xtr"
        file.write_bytes(content)
        before, error = digests(file).split("error: ")
        replay = trace("--replay", file, f"--plugin={plugin}", status=125)
        assert before == replay.stdout != ""
        assert word in error and error in replay.stderr


def test_what_is_no_recording_gives_only_an_error(tmp_path):
    (tmp_path / "empty").touch()
    errors = digests(tmp_path / "absent", tmp_path, tmp_path / "empty", __file__).splitlines()
    causes = "No such file", "Is a directory", "truncated", "not a recording"
    assert [cause in error for cause, error in zip(causes, errors, strict=True)] == [True] * 4


@pytest.mark.skipif(SANITIZED, reason="replaces malloc")
def test_a_lack_of_memory_is_an_error(copies):
    *starved, last = output_of(with_library("library/starved.c"), copies[0]).splitlines()
    assert (set(starved), last) == ({"out of memory"}, "read")


def test_it_exports_its_header_and_has_no_state():
    declared = re.findall(
        r"\b(xtrace_reader_\w+)\(", (ROOT / "include/xtrace/reader.h").read_text()
    )
    symbols = [line.split()[-2:] for line in output_of(tool("nm"), LIBRARY).splitlines()]
    assert {name for kind, name in symbols if kind == "T"} == {*declared, "xtrace_register"}

    used = {name.partition("@")[0] for kind, name in symbols if kind == "U"}
    assert not used & {"exit", "_exit", "stderr", "stdout", "sigaction"}
    table = output_of(tool("objdump"), "-t", LIBRARY)
    variables = re.findall(r" \.t?(?:bss|data)\s+0*[1-9a-f]\w*\s+(\S+)$", table, re.M)
    ours = {name for name in variables if not re.match(r"completed|_|cplus_|current_dem", name)}
    assert ours == {"way_out"}


def test_the_examples_run_and_are_in_the_manual(tmp_path, loop, copies):
    assert xtrace(f"--trace=xtr:{tmp_path}/loop.xtr", loop).returncode == 0
    taken = with_library(EXAMPLES / "taken.c")
    assert output_of(taken, tmp_path / "loop.xtr") == "9 of 10 branches taken\n"

    lines = python(EXAMPLES / "writers.py", copies[0]).splitlines()
    assert [line.split()[:3] for line in lines] == [
        ["3000", "_start", "rep"],
        ["5", "_start", "rep"],
        ["1", "_start", "mov"],
    ]
    for name in "taken.c", "writers.py":
        assert (EXAMPLES / name).read_text() in (ROOT / "docs/library.md").read_text()


def test_python_gives_arrays_and_descriptions(copies):
    script = """
        for size in 1, 7, 1 << 15:
            with Reader(sys.argv[1], xtrace.ACCESSES, batch_size=size) as reader:
                batches = list(reader)
                copy = reader.instruction(batches[0].instruction[0])
                run, thread = reader.run, reader.thread(0)
            assert all(len(batch) == size for batch in batches[:-1])
            address, kind, sizes, ip = (
                np.concatenate([getattr(batch, name) for batch in batches])
                for name in ("address", "kind", "size", "ip")
            )
            target = int(address[0]) + 4096
            assert address[kind == Kind.READ].tolist() == [*range(target - 4096, target - 1096)]
            assert address[kind == Kind.WRITE].tolist() == [
                *range(target, target + 3000), *range(target + 3000, target + 2995, -1), target
            ]
            assert sizes.tolist() == [1] * 6005 + [8]
            assert set(ip[:6000]) == {copy.address}

        assert (copy.code, copy.function, copy.line) == (b"\\xf3\\xa4", "_start", 10)
        assert copy.file.endswith("copies.s") and copy.branch == xtrace.Branch.NONE
        assert (run.exit_code, run.exit_signal, run.complete) == (3, None, True)
        assert run.command == (copy.module,) == (thread.executable,)

        reader = Reader(sys.argv[1], set(Kind) - {*xtrace.ACCESSES, *xtrace.VALUES})
        (batch,) = reader
        assert batch.kind.tolist() == [4, *[0] * 11, 3, 0, 0, 0, 5]
        assert reader.instruction(batch.instruction[-2]).branch == xtrace.Branch.SYSCALL
        old = Reader(sys.argv[2], xtrace.ACCESSES)
        assert sum(map(len, old)) == 6 + 4 and old.run.lacks_masks and not run.lacks_masks
        print("done")
    """
    assert check_in_python(script, copies[0], TESTDATA / "recordings/without_masks.xtr") == "done\n"


def test_python_raises_errors_and_reads_in_threads(tmp_path, threaded):
    (tmp_path / "cut.xtr").write_bytes(threaded[0].read_bytes()[:-9])
    script = """
        from concurrent.futures import ThreadPoolExecutor

        def count(path):
            threads = np.concatenate([batch.thread for batch in Reader(path, range(6))])
            return np.bincount(threads).tolist()

        print(*ThreadPoolExecutor().map(count, [sys.argv[1]] * 2))
        cut, seen = Reader(sys.argv[2]), []
        for action in (
            lambda: seen.extend(cut),
            lambda: print(bool(seen), cut.run.complete),
            lambda: cut.instruction(1 << 32),
            lambda: cut.thread(9),
            lambda: cut.close() or next(cut),
            lambda: Reader("/dev/null/absent"),
            lambda: Reader(sys.argv[1], [99]),
        ):
            try:
                action()
            except Exception as error:
                print(type(error).__name__)
    """
    counts = [int(count) for count in re.findall(r": (\d+)", threaded[1])]
    assert check_in_python(script, threaded[0], tmp_path / "cut.xtr").splitlines() == [
        f"{counts} {counts}",
        *("RecordingError", "True False", "IndexError", "IndexError"),
        *("ValueError", "RecordingError", "ValueError"),
    ]
