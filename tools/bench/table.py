# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The report as text."""

from itertools import groupby
from typing import Any

from links import TRANSPORTS
from measure import Result
from rows import MACHINES

LEFT_ALIGNED = 3


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _cell(cell: dict[str, Any] | None) -> str:
    if not cell:
        return "-"
    if "error" in cell:
        return "failed"
    median, values = cell["median"], cell["values"]
    if len(values) == 1 or median <= 0:
        return number(median)
    return f"{number(median)} {f'±{(max(values) - min(values)) / 2 / median:.0%}':>4}"


def _line(result: Result, transports: list[str]) -> list[str]:
    advantage = result["times_soft_roce"]
    return [result["name"], result["title"], result["unit"],
            *(_cell(result["transports"].get(transport)) for transport in transports),
            number(advantage) if advantage else "", result["target"] or "",
            {True: "met", False: "MISSED", None: ""}[result["met"]]]


def render(results: list[Result]) -> str:
    text = []
    for machine, group in groupby(results, lambda result: str(result["machine"])):
        rows = list(group)
        transports = [name for name in TRANSPORTS if any(name in row["transports"] for row in rows)]
        lines = [["row", "", "unit", *transports, "x Soft-RoCE", "target", ""],
                 *(_line(row, transports) for row in rows)]
        widths = [max(map(len, column)) for column in zip(*lines)]
        text += ["", MACHINES[machine]]
        text += ["  ".join(word.ljust(width) if column < LEFT_ALIGNED else word.rjust(width)
                           for column, (word, width) in enumerate(zip(line, widths))).rstrip()
                 for line in lines]
    text += ["", "Each figure is a median, ± half the range of the repeats."]
    text += [f"{result['name']}, {transport}: {cell['error']}" for result in results
             for transport, cell in result["transports"].items() if "error" in cell]
    return "\n".join(text)
