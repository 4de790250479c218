"""Rows of --by=process show their arguments."""

import csv
import json

from harness import TESTDATA, trace, xtrace

SCRIPT = "/bin/true 'a b' \"$1\"; (:); exit"
WORD = "\x1b[2J"
COMMAND = ["sh", "-c", SCRIPT, "sh", WORD]
ARGUMENTS = {"0": COMMAND, "1": ["/bin/true", "a b", WORD], "2": COMMAND}
BY_PROCESS = ["--count", "--by=process"]


def arguments_of(report):
    return {row["name"]: row.get("arguments") for row in report["by"]["process"]}


def test_a_process_has_the_arguments_of_its_last_program(tmp_path):
    recording = tmp_path / "run.xtr"
    live = trace(*BY_PROCESS, f"--trace=xtr:{recording}", *COMMAND)
    assert arguments_of(live.report) == ARGUMENTS
    assert arguments_of(trace(*BY_PROCESS, "--replay", recording).report) == ARGUMENTS


def test_an_old_recording_has_none():
    old = TESTDATA / "recordings/version1.xtr"
    assert set(arguments_of(trace(*BY_PROCESS, "--replay", old).report).values()) == {None}


def test_text_and_csv_show_them():
    text = xtrace(*BY_PROCESS, "-o-", *COMMAND).stdout
    assert ") /bin/true a b \\x1b[2J\n" in text and WORD not in text
    rows = csv.reader(xtrace(*BY_PROCESS, "--format=csv", "-o-", *COMMAND).stdout.splitlines())
    shown = {row[1]: row[4] for row in rows if row[3] == "arguments"}
    assert sorted(shown) == ["0", "1", "2"] and shown["1"].startswith("/bin/true a b ")


def test_a_merge_keeps_those_that_all_runs_share(tmp_path):
    for name in "a", "b":
        report = trace(*BY_PROCESS, "sh", "-c", "/bin/true same; exit", name).report
        (tmp_path / name).write_text(json.dumps(report))
    merged = trace("--merge", tmp_path / "a", tmp_path / "b").report
    assert arguments_of(merged) == {"0": None, "1": ["/bin/true", "same"]}
