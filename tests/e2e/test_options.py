"""The command line: options, wrong options, finding the program, and exit statuses."""

import os
import re
import resource
import signal

import pytest
from harness import ROOT, XTRACE, build, cpu_has, run, start, trace, xtrace


@pytest.mark.parametrize(
    "options, reports",
    [
        ([], ["regcount", "jumpmix", "memaccess"]),
        (["--count"], []),
        (["--mem", "--regs", "--mem"], ["regcount", "memaccess"]),
        (["--branches", "--count"], ["jumpmix"]),
        (["--flops", "--opcodes"], ["opcodes", "flops"]),
    ],
)
def test_reports_are_those_named(loop, options, reports):
    report = trace(*options, loop).report
    known = ["regcount", "jumpmix", "memaccess", "opcodes", "flops"]
    assert [key for key in report if key in known] == reports
    assert report["instructions"] == 46


@pytest.mark.parametrize("format", ["text", "json", "csv", "callgrind"])
def test_all_reports_go_together(loop, format):
    section = xtrace("--help").stdout.split("\nWhat to ")[1]
    reports = re.findall(r"^  (--\w+) ", section, re.M)
    assert {"--regs", "--footprint"} < set(reports)
    reports.remove("--inlined")  # it is no report
    result = xtrace(*reports, f"--format={format}", "-o-", loop)
    assert result.returncode == 0 and "46" in result.stdout
    notes = result.stderr.splitlines()
    assert "footprint.total.lines does not add up" in notes.pop(0)
    # Only callgrind's format has lines without being asked, and the program has none to give.
    assert ["no lines for" in note for note in notes] == [True] * (format == "callgrind")


@pytest.mark.parametrize("option", ["--br", "--branch", "--branche"])
def test_an_abbreviation_keeps_its_meaning_when_options_are_added(loop, option):
    assert "jumpmix" in trace(option, loop).report


def test_text_goes_to_stderr(loop):
    result = xtrace(loop)
    assert (result.returncode, result.stdout) == (0, "")
    titles = re.findall(r"^\w+", result.stderr, re.M)
    assert titles == ["xtrace", "regcount", "jumpmix", "memaccess"]
    assert xtrace("--count", "-o", "-", loop).stdout == "46 instructions\n"


def test_top_limits_rows(loop):
    assert "and 4 more" in xtrace("--opcodes", "--top=2", loop).stderr
    assert " more" not in xtrace("--opcodes", "--top=0", loop).stderr


def test_rep_each_counts_rounds():
    program = build("counts/every_access.s")
    once, each = trace(program).report, trace("--rep=each", program).report
    assert once["memaccess"]["rep_rounds"] == each["memaccess"]["rep_rounds"] == 3
    assert each["instructions"] == once["instructions"] + 2
    assert each["memaccess"]["bytes_read"] == once["memaccess"]["bytes_read"]
    assert (once["filters"], each["filters"]) == ([], ["--rep=each"])


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ("", "no program"),
        ("--regz true", "unknown option '--regz'"),
        ("-qz true", "unknown option '-z'"),
        ("--regs=1 true", "--regs takes no value"),
        ("-o", "-o needs a value"),
        ("--format=xml true", "callgrind, folded, pprof or html, not 'xml'"),
        ("--engine=fast true", "auto, step or cache"),
        ("--by=file true", "function, line, module, thread, process, region or window"),
        ("--top=-1 true", "number of rows"),
        ("--top=99999999999999999999 true", "number of rows"),
        ("--env=NAME true", "NAME=VALUE"),
        ("--cpus=1-0 true", "--cpus takes"),
        ("--cpus=0, true", "--cpus takes"),
        ("--cpus=0x0 true", "--cpus takes"),
        ("--cpus=1024 true", "--cpus takes"),
        ("--only-opcode=, true", "list of mnemonics"),
        ("--marks --marks=a,b true", "--marks can be given only once, not as both '111,222' and"),
        ("--skip=1 --limit=1 --skip=2 true", "--skip can be given only once"),
        ("-o a --output=b true", "-o can be given only once"),
        ("--rep=each --rep=once true", "--rep can be given only once"),
        ("--cpus=0 --cpus=1 true", "--cpus can be given only once"),
        ("-p 1 -p 2", "-p can be given only once"),
        ("--trace=bbv,interval=5,interval=6 true", "takes one interval, not both 5 and 6"),
        ("-p 0", "process id"),
        ("-p 12x", "process id"),
        ("--format=pin --by=line true", "no room for --by"),
        ("--format=pin --flops true", "no file for flops"),
        ("--format=pin -o x true", "just one of"),
        ("--format=callgrind --by=thread true", "no room for --by=thread"),
        ("--inlined --by=line true", "--inlined needs --by=function, --calls or"),
        ("--fail-above=1 true", "only with --diff"),
        ("--diff a", "two JSON reports"),
        ("--merge", "needs the JSON reports"),
        ("--diff --merge a b", "only one of"),
        ("--diff --aslr a b", "not for saved reports"),
        ("--diff --format=pin a b", "text, json, csv or html"),
        ("--merge --format=callgrind a", "needs a run"),
        ("--diff --fail-above=nan a b", "a percentage"),
        ("--diff --fail-above=-1 a b", "a percentage"),
        ("-o %q{UNSET} true", "UNSET, which is not set"),
        ("-o %q true", "in braces"),
        ("-o 100% true", "unknown pattern"),
    ],
)
def test_a_wrong_option_is_one_line(arguments, complaint, tmp_path):
    result = xtrace(*arguments.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (125, "")
    assert re.fullmatch(f"xtrace: .*{re.escape(complaint)}.*\n", result.stderr)
    assert not list(tmp_path.iterdir())


def test_an_option_may_be_repeated_with_the_same_value(loop, tmp_path):
    twice = "--limit=1k --limit=1000 --cpus=0-1023 --cpus=0-5,6-1023 -q -q --format=json".split()
    result = trace(*twice, "--trace=bbv,interval=1k,interval=1000", loop, cwd=tmp_path)
    assert (result.report["instructions"], result.report["filters"]) == (46, ["--limit=1000"])


def test_attaching_takes_no_program_and_no_launch_options(probe):
    with start([probe, "spin"]) as process:
        for extra, complaint in (([probe], "not both"), (["--aslr"], "not for -p")):
            result = xtrace("-p", str(process.pid), *extra)
            assert result.returncode == 125 and complaint in result.stderr


def test_help_and_manual_list_the_same_options():
    result = xtrace("--help")
    assert (result.returncode, result.stderr) == (0, "")
    assert max(map(len, result.stdout.splitlines())) <= 80
    heads = re.findall(r"^  (-\S+(?: --\S+)?)", result.stdout, re.M)
    in_help = set(re.findall(r"--?\w[\w-]*", " ".join(heads)))

    manual = (ROOT / "man/xtrace.1").read_text().replace("\\-", "-")
    items = " ".join(re.findall(r"^\.It (Fl .*)", manual, re.M))
    assert in_help == {f"-{name}" for name in re.findall(r"Fl (\S+)", items)}


def test_help_manual_and_docs_list_the_same_traces():
    def kinds(pattern, text):
        return re.split(r",?\s+or\s+|,\s+", re.search(pattern, text, re.S)[1])

    accepted = kinds("takes (.*), not", xtrace("--trace=none").stderr)
    assert kinds("KIND is (.*?):", xtrace("--help").stdout) == accepted
    manual = (ROOT / "man/xtrace.1").read_text()
    assert re.findall(r"^\.It Cm (\w+) Pq", manual, re.M) == accepted
    docs = (ROOT / "docs/traces.md").read_text()
    assert re.findall(r"^\| \[`(\w+)`\]", docs, re.M) == accepted


def test_version_names_the_libraries():
    result = xtrace("-V")
    assert result.returncode == 0
    assert re.match(r"xtrace \d+\.\d+\.\d+\nCapstone \d.*Zydis \d.*Jansson \d", result.stdout)


def test_cpu_features_are_this_machines(loop):
    features = trace(loop).report["cpu_features"]
    for name in ("sse4_2", "popcnt", "bmi2", "avx2", "fma4", "avx512vl"):
        assert (name in features) == cpu_has(name)


def test_options_end_at_the_program(probe):
    report = trace("--", probe, "--regs", "0", "-V").report
    assert report["command"] == [str(probe), "--regs", "0", "-V"]
    assert "jumpmix" in trace(probe, "--regs").report


def test_path_is_searched_as_a_shell_does(loop, tmp_path):
    for folder in ("directory/app", "plain", "good"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "plain/app").touch()
    (tmp_path / "good/app").symlink_to(loop)

    def status(path, cwd=tmp_path):
        return xtrace("--count", "app", env={"PATH": path}, cwd=cwd).returncode

    assert status("directory:plain:good") == 0
    assert status("directory:plain") == 126
    assert status("directory") == 127
    assert status("nowhere:", cwd=tmp_path / "good") == 0


def test_a_program_in_this_directory_gets_a_hint(loop):
    result = xtrace(loop.name, cwd=loop.parent)
    assert result.returncode == 127 and f"./{loop.name}" in result.stderr


def test_names_cannot_steer_the_terminal(probe):
    assert xtrace("no\n\033[2Jsuch").stderr.count("no\\x0a\\x1b[2Jsuch") == 1
    assert "\033" not in xtrace(probe, "\033[2J").stderr
    assert trace(probe, b"caf\xe9 \xc3\xa9").report["command"][1] == "caf\\xe9 é"


def test_the_exit_status_is_the_programs(probe):
    assert trace(probe, "exit", "7", status=7).report["exit"] == {"code": 7}


@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGTERM, signal.SIGPIPE])
def test_a_fatal_signal_is_raised_again(probe, number, tmp_path):
    report = trace(probe, "kill", str(int(number)), status=-number, cwd=tmp_path).report
    assert report["exit"] == {"signal": number} and report["instructions"] > 1000


def test_xtrace_dumps_no_core(probe, tmp_path):
    def allow_cores():
        hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
        resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))

    command = [XTRACE, "--count", probe, "kill", str(int(signal.SIGABRT))]
    with start(command, cwd=tmp_path, preexec_fn=allow_cores) as process:
        ending = os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    assert (ending.si_code, ending.si_status) == (os.CLD_KILLED, signal.SIGABRT)


def test_the_environment_is_kept_or_set(probe):
    def environment(*options):
        return xtrace(*options, probe, "environment", env={"A": "1"}).stdout

    native = run([probe, "environment"], env={"A": "1"}).stdout
    assert environment() == native
    assert environment("--env=A=2=3") == native.replace("A=1", "A=2=3")
    assert environment("--env=B=1", "--clear-env", "--env=AB=", "--env=B=2") == "B=2\nAB=\n"


def test_aslr_is_off_unless_asked_for(probe):
    assert xtrace(probe, "aslr").stdout == "off\n"
    assert xtrace("--aslr", probe, "aslr").stdout == run([probe, "aslr"]).stdout


def test_cpus_takes_a_list_or_a_mask(probe):
    cpu = max(os.sched_getaffinity(0))
    for text in (f"{cpu}", f"{cpu}-{cpu},{cpu}", hex(1 << cpu)):
        assert xtrace(f"--cpus={text}", probe, "cpus").stdout == f"1 of which {cpu}\n"


def test_no_follow_leaves_children_out():
    options = ["--only-opcode=pause", build("reports/family.c")]
    assert trace(*options).report["instructions"] == 800
    assert trace("--no-follow", *options).report["instructions"] == 300
