"""--diff of two recordings."""

import json

import pytest
from harness import TESTDATA, build, xtrace

SOURCE = TESTDATA / "recordings/secret.c"


def line_of(comment):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(comment))


def record(file, *arguments, **options):
    assert xtrace(f"--trace=xtr:{file}", *arguments, **options).returncode in (0, 7)
    return file


@pytest.fixture(scope="module", params=[0, 1], ids=["first thread", "second thread"])
def runs(request, tmp_path_factory):
    """The thread that has the secret, and the recordings for two secrets."""
    folder, program = tmp_path_factory.mktemp("secrets"), build("recordings/secret.c")
    rest = ["threaded"] * request.param
    secrets = "abXd", "abcY"
    return request.param, [record(folder / f"{s}.xtr", program, s, *rest) for s in secrets]


def diff(files, *options, status):
    result = xtrace("--diff", *files, "--format=json", *options)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def test_a_branch_gives_the_secret_away(runs):
    thread, files = runs
    found = diff(files, "--only-function=use", status=1)
    assert (found["same"], found["difference"], found["thread"]) == (False, "branch", thread)
    assert found["old"]["taken"] != found["new"]["taken"]
    for side in found["old"], found["new"]:
        assert (side["function"], side["line"]) == ("compare_early", line_of("telling branch"))

    # The count places it: a window that ends just before holds no difference.
    before = found["instructions"]
    assert diff(files, "--only-function=use", f"--limit={before}", status=0)["same"]
    assert not diff(files, "--only-function=use", f"--limit={before + 1}", status=1)["same"]


def test_an_address_gives_it_away(runs):
    found = diff(runs[1], "--only-function=look_up", status=1)
    old, new = found["old"], found["new"]
    assert (found["difference"], old["event"], old["size"]) == ("address", "read", 1)
    assert int(old["address"], 16) - int(new["address"], 16) == ord("d") - ord("Y")

    text = xtrace("--diff", *runs[1], "--only-function=look_up").stdout
    assert f"secret.c:{line_of('telling address')}" in text
    assert "look_up+0x" in text and f"read at {new['address']}" in text


def test_a_constant_time_routine(runs):
    result = xtrace("--diff", *runs[1], "--only-function=compare_evenly")
    assert result.returncode == 0 and result.stdout.startswith("The same branches and addresses")


def test_a_filter_that_matches_nothing_proves_nothing(runs):
    result = xtrace("--diff", *runs[1], "--only-function=absent")
    assert (result.returncode, result.stdout) == (125, "")


def test_the_cuts_between_routes_do_not_matter(tmp_path):
    program = build("recordings/sample.s")
    files = [record(tmp_path / engine, program, engine=engine) for engine in ("step", "cache")]
    assert diff(files, status=0)["instructions"] == 90


def test_one_run_ends_first(tmp_path):
    program = build("recordings/sample.s")
    files = [record(tmp_path / "whole", program), record(tmp_path / "part", "--limit=9", program)]
    found = diff(files, status=1)
    assert (found["difference"], found["instructions"], found["other_threads"]) == ("path", 9, 1)
    assert "event" in found["old"] and "event" not in found["new"]
    assert "the filters differ" in xtrace("--diff", *files).stderr
