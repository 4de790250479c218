"""Runs every command of three guides. Each test is named after its section."""

import csv
import json
import lzma
import os
import re
import shutil

import pytest
from harness import ENVIRONMENT, ROOT, XTRACE, build, run, tool

SECTIONS = {
    "test_" + "_".join(section.splitlines()[0].lower().split()): section
    for guide in ("recipes", "regressions", "simulators")
    for section in (ROOT / f"docs/{guide}.md").read_text().split("\n## ")[1:]
}


def commands(section):
    return "".join(re.findall(r"^```sh\n(.*?)^```", section, re.M | re.S)).splitlines()


@pytest.fixture
def follow(request, tmp_path):
    """Runs the section's commands on programs given by their paths there; returns the results."""

    def followed(programs, last_status=0, env=None):
        for name, program in programs.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            shutil.copy(program, tmp_path / name)
        path = os.pathsep.join([str(tmp_path), str(XTRACE.parent), ENVIRONMENT["PATH"]])
        results = [
            run(["sh", "-c", command], cwd=tmp_path, env={"PATH": path} | (env or {}))
            for command in commands(SECTIONS[request.node.name])
        ]
        statuses = [result.returncode for result in results]
        assert statuses == [0] * (len(results) - 1) + [last_status], results
        return results

    return followed


def two_builds(*change):
    return {"old/app": build("reports/stages.c"), "new/app": build("reports/stages.c", *change)}


def test_every_section_has_a_test():
    assert SECTIONS and set(SECTIONS) <= set(globals())


def test_compare_two_builds(follow, tmp_path):
    diff = follow(two_builds("-DSLIP"))[2].stdout
    assert re.search(r"main > sum\n", diff)
    assert re.search(r"\ninstructions by function\n\n.*\n.* sum \(app\)\n", diff)
    assert re.search(r"by line\n\n.*\n.* stages.c:24 \(app\)\n", diff)
    assert "</html>" in (tmp_path / "diff.html").read_text()


def test_look_inside_the_function(follow):
    opcodes, text = follow(two_builds("-DSLIP"))
    assert re.search(r"^  ret +1 ", opcodes.stderr, re.M)
    assert len(re.findall(r" sum\S* \(app\)", text.stderr)) == 20


def test_tell_a_change_from_noise(follow):
    assert re.search(r"^ +([\d,]+) +\1 +0 +instructions$", follow(two_builds())[-1].stdout, re.M)


def champsim_records(file):
    return len(lzma.decompress(file.read_bytes())) / 64


def test_trace_a_part_of_a_run(follow, tmp_path):
    follow({"app": build("reports/stages.c")})
    assert champsim_records(tmp_path / "part.champsim.xz") == 2000
    assert (tmp_path / "sum.out").read_text().count(" L ") == 300 + 1  # the data, and the return


def test_record_once_and_cut_later(follow, tmp_path):
    follow({"app": build("reports/stages.c")})
    assert [champsim_records(tmp_path / f"app.{n}.champsim.xz") for n in (0, 1)] == [2000, 2000]


def test_flops_and_bytes_of_a_kernel_under_mpi(follow, tmp_path):
    # MPICH's, whichever MPI is the system's default. It looks for its proxy beside itself.
    (tmp_path / "mpirun").symlink_to(tool("mpirun.mpich"))
    (tmp_path / "hydra_pmi_proxy").symlink_to(tool("hydra_pmi_proxy"))
    (tmp_path / "hosts").write_text("127.0.0.1\n")
    this_machine_only = {
        "HYDRA_LAUNCHER": "fork",
        "HYDRA_HOST_FILE": "hosts",
        "HYDRA_IFACE": "lo",
        "UCX_TLS": "self,sm",
        "HWLOC_COMPONENTS": "-gl",
    }
    program = build("recipes/daxpy.c", f"-I{ROOT}/include")
    job, merged = follow({"app": program}, env=this_machine_only)

    assert job.stdout == f"sum {sum(1000 * (rank + 1) * (rank + 4) for rank in range(4))}\n"
    for rank in range(4):
        report = json.loads((tmp_path / f"rank{rank}.json").read_text())
        elements, memory = 1000 * (rank + 1), report["memaccess"]
        assert report["complete"] and report["flops"]["total"] == 2 * elements
        assert (memory["bytes_read"], memory["bytes_written"]) == (16 * elements, 8 * elements)
    assert "4 runs" in merged.stdout
    assert re.search(r"FLOPs +20,000\n.*\n.*\n +FLOPs per byte +0.08333\n", merged.stdout)


def test_find_a_contended_lock(follow, tmp_path):
    report, *_ = follow({"app": build("recipes/locks.c")})
    assert re.search(r"top caller\n  queue_lock +2 +1 ", report.stderr)
    with open(tmp_path / "sync.csv") as file:
        waits = [row for row in csv.reader(file) if row[3] == "sync.locks.queue_lock.contended"]
    assert {row[1]: row[4] for row in waits if row[0] == "thread"} == {"0": "0", "1": "1"}
    assert "\n1 LOCK ENTER with first arg" in (tmp_path / "calls.log").read_text()


def test_move_from_a_pin_tool(follow, tmp_path):
    results = follow({"app": build("reports/stages.c", "-O0")})
    files = re.findall(r"#.*: (\S+)$", SECTIONS["test_move_from_a_pin_tool"], re.M)
    assert {path.name for path in tmp_path.iterdir() if path.stat().st_size} == {"app", *files}
    assert champsim_records(tmp_path / "champsim.trace.xz") == 2000
    assert results[-1].stderr.endswith("mismatches: 0\n")
