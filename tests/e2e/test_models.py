"""--cache-sim and --branch-sim, held against Cachegrind and against a model in Python."""

import json
from collections import Counter, defaultdict

import pytest

from harness import build, counts, run, tool, trace, trace_with_stats, xtrace

SMALL = {"I1": (256, 2, 64), "D1": (2048, 4, 64), "LL": (16384, 4, 64)}
UNEVEN = {"I1": (192, 3, 32), "D1": (1024, 1, 32), "LL": (12288, 6, 128)}
# Translated code can work caches like these itself, as it cannot the uneven ones.
WIDE = {"I1": (192, 3, 16), "D1": (3072, 12, 128), "LL": (16384, 4, 32)}
DEFAULT = {"I1": (32768, 8, 64), "D1": (32768, 8, 64), "LL": (8 << 20, 16, 64)}
EVENTS = {
    "Ir": ("cache_sim", "fetches"),
    "I1mr": ("cache_sim", "fetch_l1_misses"),
    "ILmr": ("cache_sim", "fetch_ll_misses"),
    "Dr": ("cache_sim", "reads"),
    "D1mr": ("cache_sim", "read_l1_misses"),
    "DLmr": ("cache_sim", "read_ll_misses"),
    "Dw": ("cache_sim", "writes"),
    "D1mw": ("cache_sim", "write_l1_misses"),
    "DLmw": ("cache_sim", "write_ll_misses"),
    "Bc": ("branch_sim", "conditional"),
    "Bcm": ("branch_sim", "conditional_misses"),
    "Bi": ("branch_sim", "indirect"),
    "Bim": ("branch_sim", "indirect_misses"),
}


def models(shapes=SMALL):
    items = (f"{level}={size}:{ways}:{line}" for level, (size, ways, line) in shapes.items())
    return ["--cache-sim=" + ",".join(items), "--branch-sim"]


def events(row):
    return Counter({event: row[report][key] for event, (report, key) in EVENTS.items()})


def by_function(report):
    return {row["name"]: events(row) for row in report["by"]["function"]}


def profile_by_function(text):
    """The self costs in a file of Cachegrind's, or in one of ours without calls."""
    costs, names, positions = defaultdict(Counter), {}, 1
    for line in text.splitlines():
        if line.startswith("events:"):
            columns = line.split()[1:]
        elif line.startswith("positions:"):
            positions = len(line.split()) - 1
        elif line.startswith("fn="):
            number, _, name = line[3:].partition(" ")
            function = names.setdefault(number, name or number)
        elif line[:1].isdigit():
            numbers = map(int, line.split()[positions:])
            costs[function].update({e: n for e, n in zip(columns, numbers) if e in EVENTS})
    return dict(costs)


@pytest.fixture
def mixed():
    return build("models/mixed.c", "-DSTRINGS")


@pytest.mark.parametrize("shapes", [SMALL, UNEVEN, DEFAULT])
def test_each_function_has_cachegrinds_events(shapes, tmp_path):
    program = build("models/mixed.c", "-DROUNDS=20000")
    theirs = [f"--{level}={size},{ways},{line}" for level, (size, ways, line) in shapes.items()]
    theirs += ["--tool=cachegrind", "--vex-guest-chase=no", "--cache-sim=yes", "--branch-sim=yes"]
    result = run([tool("valgrind"), *theirs, f"--cachegrind-out-file={tmp_path}/out", program])
    assert result.returncode == 0, result.stderr
    expected = profile_by_function((tmp_path / "out").read_text().replace("(below main)", "_start"))
    # To Cachegrind, adding to memory is only a read. These two do that, and return.
    expected["modify"]["Dw"] += expected["modify"]["Dr"] // 2
    expected["sprawl"]["Dw"] += expected["sprawl"]["Dr"] // 2

    assert by_function(trace(*models(shapes), "--by=function", program).report) == expected


class Cache:
    def __init__(self, size, ways, line):
        self.sets, self.ways, self.line = [[] for _ in range(size // ways // line)], ways, line

    def misses(self, address, size):
        missed = False
        for line in range(address // self.line, (address + size - 1) // self.line + 1):
            lines = self.sets[line % len(self.sets)]
            missed |= line not in lines
            lines[:] = [line, *(other for other in lines if other != line)][: self.ways]
        return missed


def simulate(lackey_trace, shapes):
    caches, found = {level: Cache(*shape) for level, shape in shapes.items()}, Counter()
    for entry in lackey_trace.splitlines():
        address, size = entry[3:].split(",")
        for kind in {"I": ["Ir"], "L": ["Dr"], "S": ["Dw"], "M": ["Dr", "Dw"]}[entry[:3].strip()]:
            found[kind] += 1
            if caches[kind[0] + "1"].misses(int(address, 16), int(size)):
                found[f"{kind[0]}1m{kind[1]}"] += 1
                found[f"{kind[0]}Lm{kind[1]}"] += caches["LL"].misses(int(address, 16), int(size))
    return found


@pytest.mark.parametrize("shapes", [SMALL, UNEVEN, WIDE])
@pytest.mark.parametrize("name", ["mixed", "true"])
def test_caches_follow_the_trace(name, shapes, mixed, tmp_path):
    """`true` has the loader's xsave, which spans many lines."""
    program = mixed if name == "mixed" else tool(name)
    report = trace(*models(shapes), "--mem", f"--trace=lackey:{tmp_path}/trace", program).report
    found = Counter({event: n for event, n in events(report).items() if event[0] != "B"})
    assert found == simulate((tmp_path / "trace").read_text(), shapes)
    assert [found["Dr"], found["Dw"]] == [report["memaccess"][key] for key in ("reads", "writes")]


def test_cycles_follow_the_manuals_formula(mixed):
    report = trace(*models(), mixed).report
    found = events(report)
    accesses, first, last = (
        sum(found[event] for event in names.split())
        for names in ("Ir Dr Dw", "I1mr D1mr D1mw", "ILmr DLmr DLmw")
    )
    assert report["cache_sim"]["cycles"] == accesses - first + 5 * (first - last) + 35 * last


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--by=function", "--by=module"],
        ["--calls", "--rep=each"],
        ["--only-function=again"],
        ["--only-opcode=mov*"],
        ["--rep=each", "--skip=1001", "--limit=5002"],
    ],
)
def test_engines_and_replay_agree(options, tmp_path):
    program = build("models/mixed.c", "-DSTRINGS", "-DROUNDS=150")
    options = [*models(), *options]
    cached = trace(*options, program, engine="cache").report
    assert counts(trace(*options, program, engine="step").report) == counts(cached)

    assert xtrace(*models(UNEVEN), f"--trace=xtr:{tmp_path}/run.xtr", program).returncode == 0
    replayed = trace(*options, f"--replay={tmp_path}/run.xtr").report
    for key in ("cache_sim", "branch_sim", "calls", "filters"):
        assert replayed.get(key) == cached.get(key)


@pytest.mark.parametrize("shapes", [SMALL, WIDE, DEFAULT])
@pytest.mark.parametrize("name", ["mixed", "gzip"])
def test_inline_form_equals_the_one_from_path_records(name, shapes):
    """Both run long enough for hot paths. With --footprint, nothing runs inline."""
    command = (
        [tool(name), "-c", tool(name)]
        if name == "gzip"
        else [build("models/mixed.c", "-DSTRINGS", "-DROUNDS=300000")]
    )
    options = [*models(shapes), "--by=function", *command]
    inline, stats = trace_with_stats(*options, text=False)
    assert by_function(inline.report) == by_function(
        trace("--footprint", *options, text=False).report
    )
    assert stats["promoted"]["bytes"] > 20 * stats["promoted"]["instructions"] > 0


@pytest.mark.parametrize("option", ["--cache-sim", "--branch-sim"])
def test_each_model_alone_is_the_same(option, mixed):
    name = option[2:].replace("-", "_")
    assert trace(option, mixed).report[name] == trace(*models(DEFAULT), mixed).report[name]


@pytest.mark.parametrize("shapes", [DEFAULT, WIDE])
def test_the_longest_paths_fit_in_the_cache(shapes):
    options = [*models(shapes), build("models/long_paths.s", "-nostdlib", "-static")]
    cached = trace(*options, engine="cache").report
    assert counts(cached) == counts(trace(*options, engine="step").report)
    assert cached["cache_sim"]["writes"] == 39


def test_units_are_taken_in_either_case(mixed):
    shapes = ["--cache-sim=D1=2K:4:64,LL=1m:16:64", "--cache-sim=D1=2048:4:64,LL=1048576:16:64"]
    lettered, plain = (trace(option, mixed).report["cache_sim"] for option in shapes)
    assert lettered == plain


def test_models_stay_warm_outside_a_region(mixed):
    whole = by_function(trace(*models(), "--by=function", mixed).report)
    for name in ("choose", "repeat"):
        assert events(trace(*models(), f"--only-function={name}", mixed).report) == whole[name]


@pytest.mark.parametrize("rep", ["once", "each"])
def test_windows_add_up(rep, mixed):
    windows = [["--limit=4001"], ["--skip=4001", "--limit=3002"], ["--skip=7003"]]
    parts = [events(trace(*models(), f"--rep={rep}", *window, mixed).report) for window in windows]
    assert sum(parts, Counter()) == events(trace(*models(), f"--rep={rep}", mixed).report)


def test_code_filter_leaves_the_models_warm(mixed):
    whole = events(trace(*models(), mixed).report)
    branches = events(trace(*models(), "--only-opcode=j*,call", mixed).report)
    assert [branches["Bcm"], branches["Bim"]] == [whole["Bcm"], whole["Bim"]]


def test_call_stacks_and_the_callgrind_format_have_each_functions_events(mixed):
    expected = by_function(trace(*models(), "--by=function", mixed).report)
    profile = xtrace(*models(), "--mem", "--format=callgrind", "-o-", mixed).stdout
    assert profile_by_function(profile) == expected

    calls = trace(*models(), "--calls", mixed).report["calls"]
    columns = [column["event"] for column in calls["columns"]]
    for row in calls["functions"]:
        costs = dict(zip(columns, row["costs"]), Ir=row["instructions"])
        assert {event: costs[event] for event in EVENTS} == expected.pop(row["name"])
    assert not expected


def test_each_thread_has_caches_of_its_own():
    program = build("models/readers.c")
    report = trace("--cache-sim", "--only-function=read_table", "--by=thread", program).report
    assert [events_of["cache_sim"]["read_ll_misses"] for events_of in report["by"]["thread"]] == [
        100
    ] * 3


def test_saved_reports_add_up_and_know_their_shapes(mixed, tmp_path):
    for name, shapes in (("small", SMALL), ("default", DEFAULT)):
        xtrace(*models(shapes), "--format=json", "-o", tmp_path / name, mixed)
    small = events(json.loads((tmp_path / "small").read_text()))
    assert events(trace("--merge", tmp_path / "small", tmp_path / "small").report) == small + small

    result = xtrace(
        "--diff", "--fail-above=cache_sim.cycles:1", tmp_path / "default", tmp_path / "small"
    )
    assert (
        result.returncode == 1 and "--cache-sim=I1=256:2:64,D1=2k:4:64,LL=16k:4:64" in result.stderr
    )


def test_replay_of_a_part_warns_that_the_models_are_cold(mixed, tmp_path):
    xtrace("--only-function=again", f"--trace=xtr:{tmp_path}/part.xtr", mixed)
    assert "models have not seen" in trace("--cache-sim", f"--replay={tmp_path}/part.xtr").stderr


@pytest.mark.parametrize(
    "shapes, complaint",
    [
        ("D1=48k:8:64", "number of sets"),
        ("D1=32k:8:48", "power of two from 16"),
        ("D1=32k:0:64", "1 to 1024 ways"),
        ("I1=64:1:64", "two lines or more"),
        ("I1=16M:8:64", "8M at most"),
        ("LL=99999999999999999999M:8:64", "1024M at most"),
        ("D1=32k:8:64,D1=32k:8:64", "D1 is given twice"),
        ("L2=1M:8:64", "not 'L2=1M:8:64'"),
        ("D1=32k:8", "SIZE:WAYS:LINE"),
        ("D1=32k:8:64:1", "SIZE:WAYS:LINE"),
        ("D1=-32k:8:64", "SIZE:WAYS:LINE"),
        ("", "SIZE:WAYS:LINE"),
    ],
)
def test_impossible_shapes_are_refused(shapes, complaint, loop):
    result = xtrace(f"--cache-sim={shapes}", loop)
    assert result.returncode == 125 and complaint in result.stderr
