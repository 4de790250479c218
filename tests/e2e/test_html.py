"""--format=html, in a real browser. One test has the browser, and its parts are CHECKS."""

import base64
import json
import os
import re
import zlib
from collections import Counter

import pytest
from browser import chromium
from harness import ROOT, TESTDATA, XTRACE, build, trace, xtrace

PROGRAM = "reports/page.c"
HOSTILE = "</script><!--<script><img src=x onerror=alert(1)>&amp;\"'"
MIB = 1 << 20
CHECKS = []


def page(folder, *arguments):
    path = folder / "page.html"
    result = xtrace("--format=html", "-o", path, *arguments)
    assert result.returncode == 0, result.stderr
    return path


def data_of(path):
    text = path.read_text()
    return json.loads(re.search(r'type="application/json">([^<]*)</script>', text)[1])


def saved(path, stacks=None, lines=None, **fields):
    """A JSON report. `stacks` maps tuples of names to self counts; each is called once."""
    total = sum((stacks or lines).values())
    report = trace("--count", build(PROGRAM)).report | {"instructions": total} | fields
    if lines:
        rows = [{"name": name, "module": "m", "instructions": n} for name, n in lines.items()]
        report["by"] = {"line": rows}
    if stacks:
        calls, own, inclusive, below = Counter(), Counter(), Counter(), Counter()
        for stack, count in stacks.items():
            calls[stack[-1]] += 1
            own[stack[-1]] += count
            inclusive.update(dict.fromkeys(stack, count))
            below.update({stack[: depth + 1]: count for depth in range(len(stack))})

        def row(name, *figures):
            keys = "name", "module", "calls", "instructions", "inclusive"
            return dict(zip(keys, (name, "m", *figures)))

        places = {stack: place for place, stack in enumerate(stacks)}
        report["calls"] = {
            "folded": False,
            "columns": [],
            "functions": [row(name, calls[name], own[name], inclusive[name]) for name in calls],
            "stacks": [
                row(stack[-1], 1, count, below[stack]) | {"parent": places.get(stack[:-1])}
                for stack, count in stacks.items()
            ],
        }
    path.write_text(json.dumps(report))
    return path


def test_a_page_names_nothing_outside_itself(tmp_path):
    text = page(tmp_path, build(PROGRAM)).read_text()
    assert "default-src 'none'" in text and "unsafe" not in text
    assert re.findall(r"<[^>]* (?:src|href)=\"([^\"]*)", text) == ["data:,"]
    assert not re.search(r"https?:|@import|url\(", text)


def test_both_engines_give_one_page(tmp_path):
    step, cache = (
        data_of(page(tmp_path, f"--engine={engine}", build(PROGRAM)))
        for engine in ("step", "cache")
    )
    assert (step["run"].pop("engine"), cache["run"].pop("engine")) == ("step", "cache")
    assert step == cache


def test_only_regular_files_within_the_limits_are_read(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "folder").mkdir()
    sizes = {"huge": 16 * MIB + 1, "a": 16 * MIB, "b": 16 * MIB - 5, "c": 6, "d": 5, "empty": 0}
    for name, size in sizes.items():
        with open(tmp_path / name, "w") as file:
            file.truncate(size)
    names = ["fifo", "folder", "missing", *sizes]
    lines = {f"{tmp_path}/{name}:1": 100 - rank for rank, name in enumerate(names)}
    sources = data_of(page(tmp_path, "--merge", saved(tmp_path / "r.json", lines=lines)))["sources"]
    assert {
        file["name"]: file["problem"] or len(zlib.decompress(base64.b64decode(file["text"] + "==")))
        for file in sources
    } == sizes | {
        "fifo": "It is not a regular file",
        "folder": "It is not a regular file",
        "missing": "No such file or directory",
        "huge": "It is larger than 16 MiB",
        "c": "A page holds at most 32 MiB of source",
        "empty": "It is empty",
    }


def check(function):
    CHECKS.append(function)
    return function


@check
def flames_zoom_by_mouse_and_keyboard(browser, folder):
    browser.open(page(folder, build(PROGRAM)))
    assert browser.texts("nav a") == ["Flame graph", "Functions", "Source", "Reports", "Breakdowns"]
    assert browser.texts(".facts li")[:2] == ["817 instructions", "1 thread"]
    assert browser.frame() == ["All stacks", "817"]
    browser.press("DOWN", "DOWN")
    assert browser.frame() == ["thrice", "1", "4", "610"]
    browser.press("RIGHT")
    assert browser.frame() == ["spin", "1", "202", "202"]

    # Under thrice, spin reaches to 606/817 of the width until the graph is zoomed.
    assert browser.colour(0.73, 3)[3] and not browser.colour(0.76, 3)[3]
    browser.press("LEFT", "ENTER")
    assert browser.colour(0.98, 3)[3]
    browser.press("ESCAPE")
    assert not browser.colour(0.98, 3)[3]
    browser.click_frame(0.5, 3)
    assert browser.frame() == ["spin", "3", "606", "606"] and browser.colour(0.999, 3)[3]
    browser.press("BACKSPACE")
    assert browser.frame()[0] == "thrice"
    browser.click("Reset zoom")

    plain = browser.colour(0.5, 2), browser.colour(0.5, 3)
    browser.press("/", "SPI")
    assert browser.texts(".found") == ["1 function: 808 instructions (98.9%)"]
    assert browser.colour(0.5, 2) != plain[0] and browser.colour(0.5, 3) == plain[1]
    browser.press("ENTER")
    assert browser.frame()[:2] == ["spin", "3"]
    browser.press("n")
    assert browser.frame()[:2] == ["spin", "1"]
    browser.press("c")
    assert browser.texts(".panel h2") == ["spin"]


@check
def functions_sort_and_have_callers_and_callees(browser, folder):
    browser.open(page(folder, "--calls", "--branches", build(PROGRAM)), "functions")
    assert browser.rows("[aria-label=Functions]") == [
        ["spin", "808", "98.9%", "808", "98.9%", "4"],
        ["_start", "5", "0.6%", "817", "100.0%", "1"],
        ["thrice", "4", "0.5%", "610", "74.7%", "1"],
    ]
    assert browser.rows("[aria-label=callers]") == [
        ["thrice", "606", "75.0%", "3"],
        ["_start", "202", "25.0%", "1"],
    ]
    browser.press("DOWN", "ENTER")
    assert browser.rows("[aria-label=callees]") == [
        ["thrice", "610", "74.7%", "1"],
        ["spin", "202", "24.7%", "1"],
    ]

    def names():
        return [row[0] for row in browser.rows("[aria-label=Functions]")]

    browser.click("inclusive")
    assert names() == ["_start", "spin", "thrice"]
    browser.press("ENTER")
    assert names() == ["thrice", "spin", "_start"]
    browser.press("/", "hri")
    assert names() == ["thrice"]

    browser.click("branches")  # spin has 100 jumps and a return
    assert browser.rows("[aria-label=Functions]")[0][1::2] == ["4", "307", "1"]
    browser.click("Find in flame graph")
    assert browser.texts(".found") == ["1 function: 411 branches (100.0%)"]


@check
def source_and_charts_have_the_counts(browser, folder):
    browser.open(page(folder, build(PROGRAM)), "source")
    source = (TESTDATA / PROGRAM).read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "the busiest line" in text)
    assert ["800", "97.9%", str(line), source[line - 1]] in browser.rows(".listing")
    assert browser.texts(".listing .current .line-number") == [str(line)]
    browser.click("mem reads")
    assert ["4", "80.0%", str(line + 1), source[line]] in browser.rows(".listing")

    browser.click("Reports")
    assert ["conditional", "", "400", "97.3%", "396", "99.0%"] in browser.rows(
        "[aria-label=jumpmix]"
    )
    assert browser.rows("[aria-label=memaccess]") == [["8", "", "5", "100.0%", "5", "100.0%"]]
    widths = [bar.size["width"] for bar in browser.all("[aria-label=memaccess] .segment")]
    assert widths[0] == pytest.approx(widths[1], abs=1) and widths[0] > 50
    browser.click("Breakdowns")
    assert browser.rows("[aria-label='By function']")[0][:3] == ["spin", "808", "98.9%"]
    browser.click("by line")
    assert browser.rows("[aria-label='By line']")[0][:2] == [f"page.c:{line}", "800"]


@check
def groups_open_and_plugins_get_charts(browser, folder):
    plugin = build(ROOT / "docs/examples/lengths.c", "-shared", "-fPIC", f"-I{ROOT}/include")
    browser.open(page(folder, f"--plugin={plugin}", build("plugins/sweep.s")), "reports")
    rows = browser.rows("[aria-label='plugins.lengths']")
    assert [row[0:3:2] for row in rows][:2] == [["1", "3"], ["2", "56"]]  # from sweep.s

    browser.open(page(folder, "--regs", "true"))
    before = {row[0] for row in browser.rows(".chart")}
    browser.click("rax family")
    assert {"rax", "eax"} <= {row[0] for row in browser.rows(".chart")} - before


@check
def recursion_is_counted_once(browser, folder):
    stacks = {("main",): 1, ("main", "f"): 10, ("main", "f", "g"): 100}
    stacks |= {("main", "f", "g", "f"): 1000, ("main", "f", "g", "f", "h"): 10000}
    browser.open(page(folder, "--merge", saved(folder / "r.json", stacks)))
    browser.press("/", "f")
    assert browser.texts(".found")[0].startswith("1 function: 11,110 instructions")
    browser.press("ENTER", "c")
    figures = [
        [[row[0], row[1], row[3]] for row in browser.rows(f"[aria-label={label}]")]
        for label in ("callers", "callees")
    ]
    assert figures == [
        [["main", "11,110", "1"], ["g", "0", "1"]],
        [["h", "10,000", "1"], ["g", "100", "1"]],
    ]


@check
def large_counts_are_exact(browser, folder):
    counts = [2**62 + 1, 2**53 + 1, 2**35 - 1, 2**32, 2**28 + 1]
    stacks = {("main",): 1} | {("main", f"f{i}"): count for i, count in enumerate(counts)}
    browser.open(page(folder, "--merge", saved(folder / "r.json", stacks)))
    assert browser.frame() == ["All stacks", f"{sum(counts) + 1:,}"]
    assert browser.texts(".facts li")[0] == f"{sum(counts) + 1:,} instructions"
    browser.press("2")
    shown = [row[1] for row in browser.rows("[aria-label=Functions]")]
    assert shown == [f"{count:,}" for count in [*counts, 1]]


@check
def a_deep_stack_can_be_followed_to_its_end(browser, folder):
    stacks = {("f",) * depth: 1 for depth in range(1, 1500)} | {("f",) * 1499 + ("leaf",): 9999}
    browser.open(page(folder, "--merge", saved(folder / "r.json", stacks)))
    assert "Zoom in to see below these 1,000 rows." in browser.texts(".remark")
    browser.press("/", "leaf", "ENTER")
    assert browser.frame() == ["leaf", "1", "9,999", "9,999"]


@check
def text_stays_text(browser, folder):
    source = folder / os.fsdecode(b"<b>\x1b.c")
    source.write_bytes(HOSTILE.encode() + b"\x00\x1b\xff\xe2\x80\xae\r\n")
    stacks = {(HOSTILE,): 2, (HOSTILE, "\x1b[2J\n"): 1}
    report = saved(folder / "r.json", stacks, {f"{source}:1": 2, f"{source}:9": 1}, complete=False)
    browser.open(page(folder, "--merge", report), "functions")
    assert [row[0] for row in browser.rows("[aria-label=Functions]")] == [HOSTILE, r"\x1b[2J\x0a"]
    assert browser.texts(".warning") == ["incomplete: part of the run was not counted"]
    browser.press("3")
    assert browser.texts(".source h2") == [r"<b>\x1b.c"]
    assert browser.texts(".code") == [HOSTILE + "\\x00\\x1b\ufffd\\u{202e}", ""]
    assert "another version" in browser.texts(".notice")[0]

    browser.open(page(folder, "--count", build(PROGRAM), HOSTILE, os.fsdecode(b"\xff\x07")))
    assert browser.texts("h1")[0].endswith(rf" {HOSTILE} \xff\x07")
    assert browser.driver.title.endswith(rf" {HOSTILE} \xff\x07")
    assert len(browser.all("script")) == 2 and not browser.all("img, b")


@check
def the_theme_follows_the_system_and_the_button(browser, folder):
    def is_light():
        text = browser.all("h1")[0].value_of_css_property("color")
        light = int(re.search(r"\d+", text)[0]) < 128
        assert light == (sum(browser.colour(0.5, 1)[:3]) > 384)
        return light

    browser.prefer("dark")
    browser.open(page(folder, "--calls", build(PROGRAM)))
    assert not is_light()
    browser.click("Light")
    assert is_light()
    browser.prefer("light")


@check
def a_diff_shows_what_grew_and_shrank(browser, folder):
    old = {("main",): 10, ("main", "up"): 100, ("main", "down"): 300, ("main", "gone"): 100}
    new = {("main",): 10, ("main", "up"): 700, ("main", "down"): 100, ("main", "come"): 100}
    files = saved(folder / "old.json", old), saved(folder / "new.json", new)
    browser.open(page(folder, "--diff", *files))
    assert browser.texts(".facts li") == ["▲ +400 instructions", "+78.43%", "510 → 910"]

    # By change, "up" takes 60% of the width and "down" the next 20%.
    grew, shrank = browser.colour(0.5, 2), browser.colour(0.7, 2)
    assert grew[0] > grew[1] > grew[2] and shrank[0] < shrank[1] < shrank[2]
    browser.click("▲ +600 main › up")
    browser.press("RIGHT")
    assert browser.frame() == ["down", "0", "▼ −200", "▼ −200"]
    browser.click("old")
    assert browser.colour(0.5, 2)[2] > browser.colour(0.5, 2)[0]
    browser.press("2")
    assert sorted(row[:3] for row in browser.rows("[aria-label=Functions]")) == [
        ["come", "▲ +100", "new"],
        ["down", "▼ −200", "−66.67%"],
        ["gone", "▼ −100", "gone"],
        ["main", "0", ""],
        ["up", "▲ +600", "+600.00%"],
    ]


@check
def a_diff_has_counters_and_breakdowns(browser, folder):
    files = folder / "old.json", folder / "new.json"
    for file, rounds in zip(files, ([], ['-DROUNDS="50"'])):
        xtrace("--format=json", "-o", file, "--branches", "--by=function", build(PROGRAM, *rounds))
    browser.open(page(folder, "--diff", *files))
    assert browser.texts("nav a") == ["Reports", "Breakdowns"]
    rows = browser.rows("[aria-label=jumpmix]")
    assert ["jumpmix.conditional.seen", "400", "200", "▼ −200", "−50.00%"] in rows
    browser.press("2")
    assert browser.rows("main") == [["spin", "808", "408", "▼ −400", "−49.50%"]]


@check
def paths_that_end_alike_are_told_apart(browser, folder):
    def stacks(count):
        ends = {("main", caller, "mid", "sub", "copy"): count for caller in "ab"}
        return {end[:depth]: 1 for end in ends for depth in range(1, 5)} | ends

    files = saved(folder / "old.json", stacks(10)), saved(folder / "new.json", stacks(30))
    browser.open(page(folder, "--diff", *files))
    labels = sorted(browser.texts(".changed-paths button"))
    assert labels == [f"▲ +20 {caller} › … › sub › copy" for caller in "ab"]


@check
def misses_stay_beside_their_accesses(browser, folder):
    browser.open(page(folder, "--cache-sim", "--by=function", build(PROGRAM)))
    browser.click("Reports")
    titles = browser.texts(".figure-group:nth-child(2) .figure-title")
    assert [title.strip() for title in titles] == ["reads", "that miss D1", "that miss LL too"]


@check
def a_report_of_version_1_opens_whole(browser, folder):
    for file in (TESTDATA / "reports").glob("version1*.json"):
        browser.open(page(folder, "--merge", file))
        total = json.loads(file.read_text())["instructions"]
        assert browser.texts(".facts li")[0] == f"{total:,} instructions"
        for title in browser.texts("nav a"):
            browser.click(title)
            if title == "Flame graph":
                assert browser.frame()[0] == "All stacks"
            else:
                assert browser.rows("main"), (file.name, title)


def test_in_a_browser(tmp_path):
    """Tests are spread over several processes, each of which would start a browser of its own."""
    pytest.importorskip("selenium")
    if b"__asan_init" in XTRACE.read_bytes():
        pytest.skip("the page is the same as in the plain build")
    with chromium(tmp_path / "profile") as browser:
        for part in CHECKS:
            folder = tmp_path / part.__name__
            folder.mkdir()
            part(browser, folder)


def test_pages_of_a_diff_and_of_old_reports_are_written(tmp_path):
    """This much runs under the sanitizers too."""
    old = saved(tmp_path / "old.json", {("main",): 1}, {"a.c:1": 1})
    new = saved(tmp_path / "new.json", {("main",): 1, ("main", "f"): 2}, {"a.c:1": 3})
    data = data_of(page(tmp_path, "--diff", old, new))
    assert (data["comparison"]["old"], data["comparison"]["now"]) == ("1", "3")
    assert sorted(data["calls"]["functions"]["names"]) == ["f", "main"]
    assert data["breakdowns"][0]["names"] == ["a.c:1"]

    for file in (TESTDATA / "reports").glob("version1*.json"):
        total = json.loads(file.read_text())["instructions"]
        assert data_of(page(tmp_path, "--merge", file))["run"]["instructions"] == str(total)
