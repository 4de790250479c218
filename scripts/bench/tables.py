"""The benchmark's results as Markdown."""

import statistics
from collections.abc import Callable

from measure import Result, Tool
from workloads import GROUPS

Results = dict[str, dict[str, Result]]  # by workload, then by tool


def _table(title: str, tools: list[str], rows: list[list[str]]) -> str:
    lines = [["workload", *tools], ["---"] + ["---:"] * len(tools), *rows]
    return f"{title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _row(
    workload: str, results: Results, tools: list[str], cell: Callable[[Result], str]
) -> list[str]:
    found = (results[workload].get(tool) for tool in tools)
    return [
        workload,
        *("n/a" if not result else result.failure or cell(result) for result in found),
    ]


def _ratio(by_tool: dict[str, Result], tool: str, baseline: str) -> float | None:
    if tool not in by_tool or baseline not in by_tool:
        return None
    seconds, base = by_tool[tool].seconds, by_tool[baseline].seconds
    return seconds / base if seconds and base else None


def _mean(ratios: list[float | None]) -> str:
    """There is none unless every workload has its ratio."""
    known = [ratio for ratio in ratios if ratio]
    return f"{statistics.geometric_mean(known):.2f}" if len(known) == len(ratios) else "n/a"


def _ratios(results: Results, tools: list[str], baseline: str) -> str:
    tools = [tool for tool in tools if tool != baseline]
    rows = []
    for group, members in GROUPS.items():
        measured = [name for name in members if name in results]
        ratios = [[_ratio(results[name], tool, baseline) for tool in tools] for name in measured]
        for name, row in zip(measured, ratios):
            rows.append([name, *(f"{ratio:.2f}" if ratio else "n/a" for ratio in row)])
        if group == "core" and len(measured) > 1:
            means = (f"**{_mean(list(column))}**" for column in zip(*ratios))
            rows.append([f"**geometric mean of these {len(measured)}**", *means])
    return _table(f"Time, as a multiple of {baseline}:", tools, rows)


def _density(result: Result) -> str:
    return f"{result.trace_bytes / result.instructions:.3f}" if result.instructions else "n/a"


def render(results: Results, tools: list[Tool], baselines: list[str]) -> str:
    names = [tool.name for tool in tools]
    ours = [tool.name for tool in tools if tool.is_xtrace]
    tracing = [name for name in ours if any(row[name].trace_bytes for row in results.values())]
    absolute: list[tuple[str, list[str], Callable[[Result], str]]] = [
        ("Seconds:", names, lambda result: f"{result.seconds:.4g}"),
        ("Peak memory of the tracer, MB:", ours, lambda result: f"{result.peak_bytes / 1e6:.0f}"),
        ("Bytes of trace per instruction:", tracing, _density),
    ]
    tables = [_ratios(results, names, baseline) for baseline in baselines]
    for title, columns, cell in absolute:
        if columns:
            rows = [_row(workload, results, columns, cell) for workload in results]
            tables.append(_table(title, columns, rows))
    return "\n".join(tables)
