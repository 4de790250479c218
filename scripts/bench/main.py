"""Times workloads natively, under xtrace and under its peers, and prints Markdown tables.

Each time is the median of repeats, in which the tools take turns. The DynamoRIO columns need
DYNAMORIO_HOME, which names a build or a release with the bbcount sample.
"""

import argparse
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import reading
import tables
from measure import NATIVE, REPORT, TRACES, Tool, measure
from workloads import GROUPS, commands, compiled, with_full_path

DYNAMORIO_TOOLS = ["dynamorio", "bbcount"]
DEFAULT_TOOLS = ["xtrace", *DYNAMORIO_TOOLS, "qemu", "cachegrind", "callgrind"]
TOOLS = [*DEFAULT_TOOLS, "xtrace-models", "cachegrind-models", "xtrace-repeatable", "ptrace-loop"]
WORKLOADS = [name for members in GROUPS.values() for name in members]

# With xtrace's shapes, since Cachegrind would take the host's.
CACHEGRIND_MODELS = [
    "--cache-sim=yes",
    "--branch-sim=yes",
    "--I1=32768,8,64",
    "--D1=32768,8,64",
    "--LL=8388608,16,64",
]

# qemu-user lets the programs that a shell starts run natively. A repeatable run sorts directories,
# so `find` does not print what it does natively.
INAPPLICABLE = {("shell-loop", "qemu"), ("make", "qemu"), ("find", "xtrace-repeatable")}


def tool_names(text: str) -> list[str]:
    names = [name for name in text.split(",") if name]
    if unknown := set(names) - set(TOOLS):
        raise argparse.ArgumentTypeError(f"no such tool: {', '.join(unknown)}")
    return names


def parse_arguments() -> argparse.Namespace:
    groups = "".join(f"\n  {group:10} {' '.join(members)}" for group, members in GROUPS.items())
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description=__doc__,
        epilog=f"groups of workloads:{groups}\n\ntools: {' '.join(TOOLS)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("workloads", nargs="*", help="workloads or groups, or `all` (default: core)")
    add("--xtrace", type=Path, required=True, metavar="FILE", help="another build to measure")
    add("--tools", type=tool_names, metavar="LIST", help="default: all but the last four")
    add(
        "--with",
        dest="variants",
        action="append",
        default=[],
        metavar="OPTIONS",
        help="add a column for xtrace with these options, as in --with='--by=function'; "
        f"files written to {TRACES}/ count as traces",
    )
    add("--against", action="append", default=[], metavar="TOOL", help="add ratios to this tool")
    add("--reading", action="store_true", help="also time the Python module on a recording")
    add("--repeats", type=int, default=5, metavar="N", help="default: 5")
    add("--timeout", type=float, default=300, metavar="SECONDS", help="of one run (default: 300)")
    arguments = parser.parse_args()

    if arguments.tools is None:
        missing = [] if os.environ.get("DYNAMORIO_HOME") else DYNAMORIO_TOOLS
        arguments.tools = [name for name in DEFAULT_TOOLS if name not in missing]
    groups_of = GROUPS | {"all": WORKLOADS}
    chosen = {name for it in arguments.workloads or ["core"] for name in groups_of.get(it, [it])}
    if unknown := chosen - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(unknown)}")
    if unmeasured := set(arguments.against) - set(arguments.tools):
        parser.error(f"--against needs a measured tool, not {', '.join(unmeasured)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be 1 or more")
    arguments.workloads = [name for name in WORKLOADS if name in chosen]
    return arguments


def in_dynamorio(*places: str) -> str:
    if home := os.environ.get("DYNAMORIO_HOME"):
        for place in places:
            if Path(home, place).exists():
                return str(Path(home, place).resolve())
    raise FileNotFoundError(f"DYNAMORIO_HOME names no folder with {places[0]}")


def peer(name: str, folder: Path) -> list[str]:
    tool = name.removesuffix("-models")
    valgrind = [
        "valgrind",
        f"--tool={tool}",
        "--trace-children=yes",
        f"--{tool}-out-file=valgrind.out",
    ]
    match name:
        case "dynamorio":
            return [in_dynamorio("bin64/drrun"), "--"]
        case "bbcount":
            client = in_dynamorio("api/bin/libbbcount.so", "samples/bin64/libbbcount.so")
            return [in_dynamorio("bin64/drrun"), "-c", client, "--"]
        case "qemu":
            return ["qemu-x86_64"]
        case "cachegrind" | "callgrind":
            return [*valgrind, "--cache-sim=no"]
        case "cachegrind-models":
            return [*valgrind, *CACHEGRIND_MODELS]
        case _:
            return [compiled("ptrace_loop", folder)]


def with_built_plugin(option: str, folder: Path) -> str:
    """Builds the source that an option such as --plugin=predictor.c,bits=10 names."""
    named = re.fullmatch(r"--plugin=([^,]+\.c)(,.*|)", option)
    if not named:
        return option
    root = Path(__file__).resolve().parents[2]
    source = Path(named[1]) if Path(named[1]).exists() else root / "docs/examples" / named[1]
    library = folder / f"{source.stem}.so"
    command = ["gcc", "-O2", "-shared", "-fPIC", f"-I{root}/include", "-o", str(library)]
    subprocess.run([*command, source.resolve(strict=True)], check=True)
    return f"--plugin={library}{named[2]}"


def choose_tools(arguments: argparse.Namespace, folder: Path) -> list[Tool]:
    xtrace = with_full_path([str(arguments.xtrace.resolve()), "--format=json", "-o", REPORT])
    tools = [NATIVE]
    if "xtrace" in arguments.tools:
        tools.append(Tool("xtrace", xtrace, is_xtrace=True))
    if "xtrace-models" in arguments.tools:
        tools.append(
            Tool("xtrace-models", xtrace + ["--cache-sim", "--branch-sim"], is_xtrace=True)
        )
    if "xtrace-repeatable" in arguments.tools:
        tools.append(Tool("xtrace-repeatable", xtrace + ["--repeatable"], is_xtrace=True))
    for options in arguments.variants:
        words = [with_built_plugin(word, folder) for word in shlex.split(options)]
        tools.append(Tool(f"`{options}`", xtrace + words, is_xtrace=True))
    peers = (name for name in arguments.tools if not name.startswith("xtrace"))
    return tools + [Tool(name, with_full_path(peer(name, folder))) for name in peers]


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpus = len(os.sched_getaffinity(0))
    return f"{model[1] if model else 'x86-64'}, {cpus} CPUs, Linux {platform.release()}"


def main() -> int:
    arguments = parse_arguments()
    results: tables.Results = {}
    rates: dict[str, float] = {}
    with tempfile.TemporaryDirectory(prefix="xtrace-benchmark-") as scratch:
        folder = Path(scratch)
        try:
            tools = choose_tools(arguments, folder)
            workloads = commands(arguments.workloads, folder)
        except FileNotFoundError as error:
            sys.exit(f"benchmark: {error}")
        for name, command in workloads.items():
            print(f"measuring {name}", file=sys.stderr)
            usable = [tool for tool in tools if (name, tool.name) not in INAPPLICABLE]
            try:
                results[name] = measure(
                    command, usable, folder, arguments.repeats, arguments.timeout
                )
            except TimeoutError:
                sys.exit(f"benchmark: {name} needs more than --timeout even natively")
            if arguments.reading:
                xtrace = arguments.xtrace.resolve()
                rates[name] = reading.accesses_per_second(
                    xtrace, command, folder, arguments.repeats
                )

    print(f"{describe_machine()}; medians of {arguments.repeats}.\n")
    print(tables.render(results, tools, [NATIVE.name, *arguments.against]), end="")
    if rates:
        print("\n" + reading.render(rates), end="")
    ours = [tool.name for tool in tools if tool.is_xtrace]
    return int(any(by_tool[name].failure for by_tool in results.values() for name in ours))


if __name__ == "__main__":
    sys.exit(main())
