"""--trace=bbv counts whole paths if it can. That must equal counting each instruction's event."""

import pytest

from harness import build, counts, trace, xtrace

# Any trace of instructions makes the vectors take those events too.
BY_EVENTS = "--trace=lackey:/dev/null"


def vectors(folder, interval, *arguments, run=xtrace, **options):
    """Each thread's file, and the run's result."""
    folder.mkdir()
    result = run(f"--trace=bbv,interval={interval}:{folder}/%t", *arguments, **options)
    files = {file.name: file.read_text() for file in folder.iterdir()}
    assert files["0"].startswith("T:1:")
    return files, result


@pytest.mark.parametrize(
    "source, arguments, interval",
    [
        ("behaviour/rep_fault_resume.c", [], "37"),
        ("behaviour/smc_dual_mapping.c", [], "1k"),
        ("stream/many_calls.c", ["3000", "timer"], "10k"),
    ],
)
def test_every_way_gives_the_same_vectors(source, arguments, interval, tmp_path):
    command = ["--repeatable", build(source), *arguments]
    recording = tmp_path / "run.xtr"
    both = [BY_EVENTS, f"--trace=xtr:{recording}"]
    expected, by_events = vectors(tmp_path / "events", interval, *both, *command, run=trace)

    assert vectors(tmp_path / "alone", interval, *command)[0] == expected
    assert vectors(tmp_path / "replay", interval, f"--replay={recording}")[0] == expected
    assert vectors(tmp_path / "sync", interval, "--sync", *command)[0] == expected
    files, with_report = vectors(tmp_path / "report", interval, *command, run=trace)
    assert files == expected
    assert counts(with_report.report) == counts(by_events.report)
