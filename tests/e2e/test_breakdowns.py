"""--by, --only-module, --only-opcode, --opcodes, --flops and the callgrind format."""

import re
from collections import Counter

import pytest
from harness import TESTDATA, build, cpu_has, run, tool, trace, xtrace

REPORTS = ["regcount", "jumpmix", "memaccess", "opcodes", "flops"]
KEYS = ["function", "line", "module", "thread", "process"]


def leaves(value, path=()):
    """The integers in a JSON value, by path."""
    if isinstance(value, dict):
        return sum((leaves(item, (*path, key)) for key, item in value.items()), Counter())
    return Counter({path: value} if isinstance(value, int) else {})


def numbers(row):
    return leaves({key: row[key] for key in ["instructions", *REPORTS]})


def instructions_by(report, key):
    return {row["name"]: row["instructions"] for row in report["by"][key]}


@pytest.mark.parametrize("keys", [["function"], KEYS])
def test_rows_sum_to_the_totals(engine, keys):
    options = ["--regs", "--branches", "--mem", "--opcodes", "--flops"]
    options += [f"--by={key}" for key in keys]
    report = trace(*options, build("reports/family.c"), engine=engine).report
    assert list(report["by"]) == keys
    for rows in report["by"].values():
        assert sum(map(numbers, rows), Counter()) == numbers(report)
        assert rows == sorted(rows, key=lambda row: -row["instructions"])


def test_a_breakdown_changes_no_total(engine):
    program = build("reports/stages.c")
    divided = trace("--by=line", "--by=thread", program, engine=engine).report
    del divided["by"]
    assert divided == trace(program, engine=engine).report


def test_threads_and_processes_have_their_own_counts(engine):
    program = build("reports/family.c")
    options = ["--only-opcode=pause", "--by=thread", "--by=process"]
    report = trace(*options, program, engine=engine).report
    assert instructions_by(report, "thread") == {"1": 300, "2": 500}
    assert instructions_by(report, "process") == {"0": 300, "1": 500}
    child, parent = report["by"]["process"]
    assert child["module"] == str(program) and child["pid"] != parent["pid"]


def test_lines_are_the_sources():
    source = TESTDATA / "reports/stages.c"
    line = source.read_text().partition("the only division")[0].count("\n") + 1
    report = trace("--only-opcode=div", "--by=line", build(source)).report
    assert instructions_by(report, "line")[f"{source}:{line}"] == 299
    text = xtrace("--count", "--only-opcode=div", "--by=line", build(source)).stderr
    assert re.search(rf"^ +299 +[\d.]+% +stages.c:{line} \(stages\)$", text, re.M)


def test_files_and_functions_of_one_name_are_told_apart():
    parts = [TESTDATA / f"reports/twins/{side}/part.c" for side in ("left", "right")]
    command = ["--count", "--only-opcode=pause", "--by=function", "--by=line"]
    text = xtrace(*command, build("reports/twins/main.c", "-g", *parts)).stderr
    assert re.findall(r"^ +(\d) +[\d.]+% +(.*) \(main\)$", text, re.M) == [
        ("2", "idle [2 of 2]"),
        ("1", "idle [1 of 2]"),
        ("2", "right/part.c:3"),
        ("1", "left/part.c:3"),
    ]


def test_a_module_that_never_ran_is_warned_of(loop):
    result = trace(f"--only-module={loop.name}", "--only-module=absent", loop)
    assert result.stderr == "xtrace: warning: --only-module=absent matched no code that ran\n"


def test_functions_agree_with_cachegrind(engine, tmp_path):
    program, file = build("reports/stages.c"), tmp_path / "cachegrind.out"
    options = ["--cache-sim=no", "--vex-guest-chase=no", f"--cachegrind-out-file={file}"]
    assert run([tool("valgrind"), "--tool=cachegrind", *options, program]).returncode == 0
    expected = Counter()
    for name, costs in re.findall(r"^fn=(.*)\n((?:\d.*\n)*)", file.read_text(), re.M):
        expected[name] += sum(map(int, costs.split()[1::2]))

    ours = instructions_by(trace("--by=function", program, engine=engine).report, "function")
    for name in ("main", "fill", "sum", "divide"):
        assert ours[name] == expected[name]


def test_callgrind_annotate_shows_our_numbers(tmp_path):
    program, file = build("reports/stages.c"), tmp_path / "callgrind.out"
    assert xtrace("--mem", "--format=callgrind", "-o", file, program).returncode == 0
    report = trace("--mem", "--by=function", program).report
    shown = run([tool("callgrind_annotate"), "--auto=no", "--threshold=100", file])
    assert (shown.returncode, shown.stderr) == (0, "")

    def costs(label):
        line = next(line for line in shown.stdout.splitlines() if label in line)
        return [int(word.replace(",", "")) for word in re.sub(r"\(.*?%\)", "", line).split()[:3]]

    def expected(row):
        return [row["instructions"], row["memaccess"]["reads"], row["memaccess"]["writes"]]

    assert costs("PROGRAM TOTALS") == expected(report)
    for row in report["by"]["function"]:
        if row["name"] in ("fill", "sum", "divide"):
            assert costs(f"stages.c:{row['name']} ") == expected(row)


def test_only_module_gives_that_modules_row(engine):
    rows = trace("--count", "--by=module", "true", engine=engine).report["by"]["module"]
    libc = next(row for row in rows if row["name"].startswith("libc."))
    report = trace("--count", "--only-module=libc.*", "true", engine=engine).report
    assert report["instructions"] == libc["instructions"]
    assert report["filters"] == ["--only-module=libc.*"]


def test_only_module_takes_a_relative_path(loop):
    report = trace(f"--only-module=./{loop.name}", loop, cwd=loop.parent).report
    assert report["instructions"] == 46


def test_opcodes_are_the_sources(loop):
    report = trace("--opcodes", "--only-opcode=mov,JNE", loop).report
    mnemonics = report["opcodes"]["mnemonics"]
    assert mnemonics == {"jnz": {"instructions": 10}, "mov": {"instructions": 5}}


@pytest.mark.parametrize("option", ["--only-module", "--only-opcode"])
def test_a_filter_that_never_matches_is_an_error(option, tmp_path, loop):
    result = xtrace(f"{option}=nothing", "-o", tmp_path / "r", loop)
    assert result.returncode == 125 and f"{option} matched no" in result.stderr
    assert not (tmp_path / "r").exists()


@pytest.mark.parametrize(
    "flags, needs, width, per_instruction",
    [
        ("-O1", "sse2", "scalar", 1),
        ("-O2 -ftree-vectorize", "sse2", "128", 2),
        ("-O2 -ftree-vectorize -mavx2 -mfma", "avx2", "256", 8),
    ],
)
def test_a_matrix_multiply_makes_2n3_flops(engine, flags, needs, width, per_instruction):
    if not cpu_has(needs):
        pytest.skip(f"the CPU lacks {needs}")
    program = build("reports/matrix.c", *flags.split())
    report = trace("--flops", "--mem", program, engine=engine).report
    flops, total = report["flops"], 2 * 8**3
    assert flops["total"] == flops["by_precision"]["double"]["flops"] == total
    assert flops["by_width"][width] == {
        "flops": total,
        "active": total,
        "instructions": total // per_instruction,
    }
    moved = report["memaccess"]["bytes_read"] + report["memaccess"]["bytes_written"]
    assert flops["per_byte"] == pytest.approx(total / moved, rel=1e-5)
