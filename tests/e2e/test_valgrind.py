"""xtrace-valgrind: against Valgrind itself, and with the tools that read Valgrind's files."""

import itertools
import os
import re
import signal
from pathlib import Path

import pytest
from harness import ROOT, XTRACE, build, run, tool

OURS = XTRACE.with_name("xtrace-valgrind")
CALLGRIND, CACHEGRIND = "--tool=callgrind", "--tool=cachegrind"
SMALL_CACHES = ["--I1=256,2,64", "--D1=2048,4,64", "--LL=16384,4,64"]
BOTH_MODELS = [*SMALL_CACHES, "--cache-sim=yes", "--branch-sim=yes"]


def theirs():
    """Valgrind; $XTRACE_TEST_VALGRIND names another than the system's."""
    return os.environ.get("XTRACE_TEST_VALGRIND") or tool("valgrind")


def program(name):
    if not Path("/usr/include/valgrind/callgrind.h").exists():
        pytest.skip("Valgrind's headers are not installed")
    return build(f"valgrind/{name}.c")


def run_in(folder, *command, **options):
    folder.mkdir(exist_ok=True)
    result = run(command, cwd=folder, **options)
    assert not re.search(r"ERROR: \w+Sanitizer|: runtime error: ", result.stderr)
    return result


def files(folder, pattern="*"):
    """Their texts, by names in which each pid is replaced with its rank."""
    paths = sorted(folder.glob(pattern))
    pids = sorted({int(pid) for path in paths for pid in re.findall(r"@(\d+)", path.name)})
    rank = {f"@{pid}": f"@{index}" for index, pid in enumerate(pids)}
    return {re.sub(r"@\d+", lambda m: rank[m[0]], path.name): path.read_text() for path in paths}


def totals(text):
    """What a file says of each of its parts as a whole."""
    last = "totals" if text.startswith("# callgrind") else "summary"
    return re.findall(rf"^(?:part|thread|desc: Trigger|events|{last}):.*\S", text, re.M)


def profile(text):
    """Own costs by function and line, and inclusive ones by caller and callee, of a file that is
    not compressed. Any line that gungraun's parser would not take fails."""
    costs, function, callee = {}, None, None
    for line in text[text.index("\nevents:") + 1 :].splitlines()[1:]:
        key, _, value = line.partition("=")
        if key == "fn":
            function = value.replace("(below main)", "_start")
        elif key == "cfn":
            callee = value
        elif line[:1].isdigit():
            position, *numbers = map(int, line.split())
            for event, number in enumerate(numbers):
                place = (function, callee or position, event)
                costs[place] = costs.get(place, 0) + number
            callee = None
        else:
            assert re.match(r"$|(c?ob|fl|fi|fe|cfi|calls|jump|jcnd|jfi)=|(summary|totals):", line)
    return {place: number for place, number in costs.items() if number}


def run_both(tmp_path, tool_option, *arguments, engine="cache"):
    name = f"--{tool_option.split('=')[1]}-out-file=out@%p"
    options = [tool_option, name, "--vex-guest-chase=no", *arguments]
    expected = run_in(tmp_path / "theirs", theirs(), *options)
    found = run_in(tmp_path / "ours", OURS, f"--xtrace-engine={engine}", *options)
    assert found.returncode == expected.returncode, found.stderr
    return files(tmp_path / "ours"), files(tmp_path / "theirs")


def assert_same_totals(found, expected):
    assert {name: totals(text) for name, text in found.items()} == {
        name: totals(text) for name, text in expected.items()
    }


@pytest.mark.parametrize("tool_option", [CALLGRIND, CACHEGRIND])
def test_each_event_of_each_line_equals_valgrinds(tmp_path, tool_option, engine):
    plain = ["--compress-strings=no", "--compress-pos=no"] if tool_option == CALLGRIND else []
    arguments = [*BOTH_MODELS, *plain, program("mixture")]
    found, expected = run_both(tmp_path, tool_option, *arguments, engine=engine)
    assert_same_totals(found, expected)
    assert profile(found["out@0"]) == profile(expected["out@0"])
    assert {event for _, _, event in profile(found["out@0"])} == set(range(13))


@pytest.mark.parametrize(
    "name, options",
    [
        ("mixture", "--collect-bus=yes"),
        ("mixture", "--toggle-collect=fib* --toggle-collect=jumper --toggle-collect=scatte?"),
        ("mixture", "--dump-after=jumper --dump-before=atomics --combine-dumps=yes"),
        ("mixture", "--zero-before=strings"),
        ("interrupted", "--separate-threads=yes"),
        ("interrupted", "--toggle-collect=chosen_*"),
        ("requests", "--separate-threads=yes"),
        ("requests", "--instr-atstart=no --combine-dumps=yes"),
        ("requests", "--collect-atstart=no"),
        ("requests", "--toggle-collect=work --collect-atstart=yes"),
    ],
)
@pytest.mark.parametrize("models", [[], BOTH_MODELS], ids=["plain", "models"])
def test_files_and_totals_equal_callgrinds(tmp_path, name, options, models):
    assert_same_totals(*run_both(tmp_path, CALLGRIND, *models, *options.split(), program(name)))


@pytest.mark.parametrize("tool_option", [CALLGRIND, CACHEGRIND])
def test_string_comparisons_equal_valgrinds(tmp_path, tool_option):
    mixed = build("models/mixed.c", "-DSTRINGS", "-DROUNDS=5000")
    assert_same_totals(*run_both(tmp_path, tool_option, *BOTH_MODELS, mixed))


def test_a_fixed_cpu(tmp_path):
    options = [CACHEGRIND, "--cachegrind-out-file=out", "--xtrace-isa=x86-64"]
    command = [build("named/named.c", f"-I{ROOT / 'include'}", "-static"), "names"]
    assert run_in(tmp_path, OURS, *options, *command).returncode == 0
    names = re.findall(r"^fn=(_*(?:str|mem)\w+)", (tmp_path / "out").read_text(), re.M)
    assert names and not re.search("avx|evex", " ".join(names))


def test_requests_and_signals_on_the_step_engine(tmp_path):
    for name in ("requests", "interrupted"):
        (tmp_path / name).mkdir()
        arguments = [*BOTH_MODELS, program(name)]
        assert_same_totals(*run_both(tmp_path / name, CALLGRIND, *arguments, engine="step"))


@pytest.mark.parametrize("option", ["--fn-skip=jumper", "--separate-recs=4", "--separate-recs=1"])
def test_the_shape_of_the_graph_equals_callgrinds(tmp_path, option):
    plain = ["--compress-strings=no", "--compress-pos=no"]
    found, expected = run_both(tmp_path, CALLGRIND, option, *plain, program("mixture"))

    def by_name(text):
        sums = {}
        for (function, target, _), count in profile(text).items():
            key = (function, target if isinstance(target, str) else None)
            sums[key] = sums.get(key, 0) + count
        return sums

    assert by_name(found["out@0"]).keys() == by_name(expected["out@0"]).keys()
    assert_same_totals(found, expected)


def test_jumps_and_compressed_positions_equal_callgrinds(tmp_path):
    def jumps(text):
        """Each jump with its addresses, which are followed through the relative positions."""
        last, found, jump = 0, {}, None
        for line in text.splitlines():
            if match := re.match(r"(?:jump|jcnd)=(\d+)\S* (\S+)", line):
                jump = int(match[1]), resolve(match[2], last)
            elif re.match(r"0x|[-+*]", line):
                last = resolve(line.split()[0], last)
                if jump:
                    found[last, jump[1]] = found.get((last, jump[1]), 0) + jump[0]
                jump = None
        # To Callgrind, each round of a string instruction is a jump too.
        return {ends: count for ends, count in found.items() if ends[0] != ends[1]}

    def resolve(position, last):
        return last if position == "*" else int(position, 0) + (last if position[0] in "+-" else 0)

    options = ["--collect-jumps=yes", "--dump-instr=yes", program("interrupted")]
    found, expected = run_both(tmp_path, CALLGRIND, *options)
    assert jumps(found["out@0"]) == jumps(expected["out@0"]) != {}


def test_cachegrinds_requests(tmp_path, engine):
    options = [
        CACHEGRIND,
        f"--xtrace-engine={engine}",
        "--cache-sim=yes",
        "--cachegrind-out-file=o",
    ]
    for start, rounds in {"yes": 1 + 2 + 8, "no": 2 + 8}.items():
        result = run_in(
            tmp_path, OURS, *options, f"--instr-at-start={start}", program("instrumented")
        )
        text = (tmp_path / "o").read_text()
        calls = 3 if start == "yes" else 2
        assert profile(text)["work", 0, 0] == 5 * rounds + 2 * calls
        assert ("already enabled" in result.stderr) == (start == "yes")


@pytest.mark.parametrize("tool_option", [CALLGRIND, CACHEGRIND])
def test_the_summary_equals_valgrinds(tmp_path, tool_option):
    def summary(command):
        options = [tool_option, *BOTH_MODELS, "--vex-guest-chase=no", program("mixture")]
        log = re.sub(r"(?m)^==\d+== ?", "", run_in(tmp_path, command, *options).stderr)
        # Cachegrind has lost some spaces since 3.19.
        return re.sub(
            r"(?m)^([ID]) +refs: +", r"\1 refs: ", log[re.search("Events|I +refs", log).start() :]
        )

    assert summary(OURS) == summary(theirs())


@pytest.mark.parametrize(
    "tool_option, reader",
    [(CALLGRIND, ["callgrind_annotate", "--inclusive=yes"]), (CACHEGRIND, ["cg_annotate"])],
)
def test_valgrinds_readers_see_the_same(tmp_path, tool_option, reader):
    run_both(tmp_path, tool_option, *BOTH_MODELS, program("mixture"))
    ours, valgrinds = (next((tmp_path / name).iterdir()) for name in ("ours", "theirs"))

    def figures(*command):
        result = run(command)
        assert (result.returncode, result.stderr) == (0, "")
        lines = [line for line in result.stdout.splitlines() if re.match(r"\W*[\d,]+ \(", line)]
        names = [line.split(" [")[0].replace("(below main)", "_start") for line in lines]
        return sorted(line.replace(" . ", " 0 ").split() for line in names)

    command = [tool(reader[0]), *reader[1:], "--auto=no"]
    assert figures(*command, ours) == figures(*command, valgrinds) != []
    if tool_option == CACHEGRIND:
        difference = run([tool("cg_diff"), ours, valgrinds]).stdout
        assert set(re.search(r"summary:(.*)", difference)[1].split()) == {"0"}


LOG_PREFIX = r"\s*(?:==|--)(?:[0-9:.]+\s+)?(\d+)(?:==|--)\s*"


def log_header(text):
    """The process id, and the fields before the first empty line, by their names in lower case."""
    lines = [re.fullmatch(LOG_PREFIX + "(.*)", line).groups() for line in text.splitlines()]
    header = itertools.takewhile(bool, (rest for _, rest in lines))
    fields = (line.partition(":") for line in header)
    return int(lines[0][0]), {key.strip().lower(): value.strip() for key, _, value in fields}


def assert_fit_for_a_flame_graph(text):
    """A cost needs a function before it. A call has its callee, its count and its cost."""
    kinds = re.findall(r"^(fn|cfn|calls|\d)(?:(?<=\d)|=)", text[text.index("\nevents:") :], re.M)
    order = " ".join("cost" if kind.isdigit() else kind for kind in kinds)
    assert re.fullmatch(r"(fn( cost| cfn calls cost)* ?)*", order)


def run_as_gungraun(folder, tool_name, *arguments, children=True):
    """Starts `valgrind` as gungraun's runner does, and checks what its parsers require. Returns the
    totals and the command of each file, and the parent of each process."""
    (folder / "bin").mkdir()
    (folder / "bin/valgrind").symlink_to(OURS)
    follow, suffix = ("yes", "#%p") if children else ("no", "#0")
    common = f"--error-exitcode=0 --trace-children={follow} --fair-sched=try --vgdb=no"
    caches = "--I1=32768,8,64 --D1=32768,8,64 --LL=8388608,16,64 --cache-sim=yes"
    own = (
        "--compress-strings=no --compress-pos=no --dump-line=yes --dump-instr=no"
        " --combine-dumps=no --separate-threads=yes --toggle-collect=*::__gungraun_wrapper_mod::*"
    )
    options = f"--tool={tool_name} {common} {caches} {own if tool_name == 'callgrind' else ''}"
    names = [
        f"--{tool_name}-out-file={folder}/b.out.{suffix}",
        f"--log-file={folder}/b.log.{suffix}",
    ]
    valgrind = ["env", "-i", tool("setarch"), "x86_64", "-R", folder / "bin/valgrind"]
    result = run_in(folder, *valgrind, *options.split(), *names, *arguments)
    assert (result.returncode, result.stderr) == (0, "")

    parents, parts = {}, []
    for path in sorted(folder.glob("b.*")):
        kind, number = re.fullmatch(r"b\.(out|log)\.#(\d+)(?:\.\d+)?(?:-\d+)?", path.name).groups()
        pid, logged = log_header((folder / f"b.log.#{number}").read_text())
        assert logged["command"] and int(number) == (pid if children else 0)
        parents[pid] = int(logged["parent pid"])
        text = path.read_text()
        if kind == "out" and text:
            fields = dict(re.findall(r"^(\w+): *(.*)", text, re.M))
            assert re.search(r"^cmd: .*^events: ", text, re.M | re.S)  # the header ends there
            if tool_name == "callgrind":
                assert text.startswith("# callgrind format\nversion: 1\n")
                assert (int(fields["pid"]), int(fields["part"])) == (pid, 1)
                assert fields["positions"] == "line"
                assert_fit_for_a_flame_graph(text)
            assert set(fields["events"].split()) == set(
                "Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw".split()
            )
            parts.append((fields, profile(text)))
    return parts, parents


def test_gungraun_library_benchmark(tmp_path):
    parts, parents = run_as_gungraun(tmp_path, "callgrind", build("valgrind/harness.rs"), "5")
    measured = [(fields, costs) for fields, costs in parts if fields["totals"] != "0"]
    assert len(parts) == 3 and len(measured) == 1  # a second thread and a child do no measured work
    assert len(parents) == 2 and set(parents.values()) & set(parents)
    fields, costs = measured[0]
    wrapper = "harness::bench::__gungraun_wrapper_mod::bench"
    called = sum(
        count for (_, target, event), count in costs.items() if (target, event) == (wrapper, 0)
    )
    # The loop in the source is 2,000 instructions, and the set-up around it 200,000.
    assert 2000 < called == int(fields["totals"].split()[0]) < 2020
    assert fields["thread"] == "1" and fields["cmd"].endswith("harness 5")


def test_gungraun_without_children(tmp_path):
    parts, parents = run_as_gungraun(tmp_path, "cachegrind", "/bin/echo", "a\nb", children=False)
    assert len(parts) == len(parents) == 1 and int(parts[0][0]["summary"].split()[0]) > 0


def test_gungraun_with_cachegrind(tmp_path):
    parts, parents = run_as_gungraun(tmp_path, "cachegrind", "/bin/sh", "-c", "/bin/true 'a b'; :")
    assert sorted(fields["cmd"] for fields, _ in parts)[1] == "/bin/true a b"
    assert len(parents) == 2 and all(int(fields["summary"].split()[0]) for fields, _ in parts)


@pytest.mark.parametrize(
    "options, commands",
    [
        ([], ["sh"]),
        (["--trace-children=yes"], ["sh", "./script", "/bin/echo"]),
        (["--trace-children=yes", "--trace-children-skip=x,*/scrip?"], ["sh", "/bin/echo"]),
        (["--trace-children=yes", "--trace-children-skip-by-arg=t*"], ["sh", "./script"]),
    ],
)
def test_children(tmp_path, options, commands):
    (tmp_path / "script").write_text("#!/bin/sh -e\necho $1\n")
    (tmp_path / "script").chmod(0o755)
    arguments = ["--cachegrind-out-file=out@%p", "sh", "-c", "./script one; /bin/echo two; exit 3"]
    result = run_in(tmp_path, OURS, CACHEGRIND, *options, *arguments)
    assert (result.returncode, result.stdout) == (3, "one\ntwo\n")
    found = [re.search(r"cmd: (\S+)", text)[1] for text in files(tmp_path, "out*").values()]
    assert sorted(found) == sorted(commands) and result.stderr.count("I refs:") == len(commands)


def test_a_child_that_outlives_the_run_is_marked(tmp_path):
    script = "mkfifo ready never; (echo >ready; read x <never) >/dev/null 2>&1 & read x <ready"
    result = run_in(tmp_path, OURS, CALLGRIND, "--callgrind-out-file=out@%p", "sh", "-c", script)
    marked = ["desc: Incomplete" in text for text in files(tmp_path, "out*").values()]
    assert sorted(marked) == [False, True] and "was not counted" in result.stderr


def test_printf_and_a_fatal_signal_reach_the_log(tmp_path):
    result = run_in(tmp_path, OURS, CALLGRIND, "--log-file=log", program("printing"))
    lines = re.sub(r"(?m)^(==|\*\*)\d+", r"\1", (tmp_path / "log").read_text()).splitlines()
    assert (result.returncode, result.stderr) == (-signal.SIGTERM, "")
    assert "**** -1 ff    ab|cd  |007 9000000000 x 100% and on" in lines
    assert "==== Process terminating with default action of signal 15 (SIGTERM)" in lines


def test_dumps_by_blocks_add_up(tmp_path):
    sums = []
    for every in (0, 3000):
        options = [f"--dump-every-bb={every}", "--combine-dumps=yes", "--callgrind-out-file=out"]
        run_in(tmp_path, OURS, CALLGRIND, *options, program("mixture"))
        sums.append(list(map(int, re.findall(r"totals: (\d+)", (tmp_path / "out").read_text()))))
    assert len(sums[1]) > 1 and [sum(sums[1])] == sums[0]


def test_options_from_files_and_the_environment(tmp_path, loop):
    (tmp_path / ".valgrindrc").write_text("--memcheck:leak-check=full --callgrind:branch-sim=yes\n")
    environment = {
        "VALGRIND_OPTS": "--tool=callgrind -q --callgrind-out-file=%q{NAME}",
        "NAME": "n",
    }
    assert run_in(tmp_path, OURS, loop, env=environment).stderr == ""
    assert "events: Ir Bc Bcm Bi Bim\n" in (tmp_path / "n").read_text()
    assert run([OURS, "--version"]).stdout == "valgrind-3.27.1\n"


@pytest.mark.parametrize(
    "options, named",
    [
        ("", "memcheck"),
        ("--tool=dhat", "dhat"),
        (f"{CALLGRIND} --simulate-wb=yes", "--simulate-wb=yes"),
        (f"{CALLGRIND} --separate-callers3=f", "--separate-callers3"),
        (f"{CALLGRIND} --nonsense=1", "--nonsense"),
        (f"{CALLGRIND} --cache-sim=maybe", "yes or no"),
        (f"{CALLGRIND} --D1=1000,3,64", "--D1=1000,3,64"),
        (f"{CALLGRIND} --LL=1,2", "--LL=1,2"),
        (f"{CALLGRIND} --log-fd=99", "log"),
        (f"{CALLGRIND} --log-file=no/log", "no/log"),
        (f"{CALLGRIND} --callgrind-out-file=no/out", "no/out"),
        (f"{CACHEGRIND} --cachegrind-out-file=no/out", "no/out"),
        (f"{CACHEGRIND} --toggle-collect=f", "other tool"),
    ],
)
def test_refusals_come_before_the_program_runs(tmp_path, options, named):
    result = run_in(tmp_path, OURS, *options.split(), "echo", "ran")
    assert (result.returncode, result.stdout) == (1, "") and named in result.stderr.splitlines()[-1]


def test_the_manual_has_every_option():
    manual = (ROOT / "man/xtrace-valgrind.1").read_text().replace("\\-", "-")
    source = (ROOT / "src/valgrind/setting_table.c").read_text()
    lists = source[source.index("without_effect[]") : source.index("setting_find")]
    names = set(re.findall(r"  --([\w-]+)=", run([OURS, "--help"]).stdout))
    names |= set(re.findall(r'"([\w-]{3,})[?*]*"', lists)) - {"yes", "none"}
    assert len(names) > 90 and [name for name in names if f"-{name}" not in manual] == []
