# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The report as an SVG bar chart: each transport's speed as a multiple of Soft-RoCE's."""

import math
from html import escape

from links import RXE, SIW, TCP, TCROCE
from measure import Result
from rows import COUNTED, PAIR

COLOURS = {TCROCE: "#0b6fb8", RXE: "#c8772b", SIW: "#5b9a58", TCP: "#a5abb2"}
CLOCKS = {COUNTED: "by instruction count", PAIR: "two guests, by wall clock"}
WIDTH, LEFT, RIGHT, TOP = 820, 270, 60, 64
BAR, GROUP = 10, 52
LONGEST = 10    # a bar stops here; its label gives the true figure


def _text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def _speeds(result: Result) -> dict[str, float]:
    medians = {name: cell["median"] for name, cell in result["transports"].items()
               if "median" in cell}
    return {name: (median / medians[RXE]) ** (-1 if result["lower_is_better"] else 1)
            for name, median in medians.items()}


def render(results: list[Result], kernel: str) -> str:
    shown = [result for result in results if result["times_soft_roce"]]
    fastest = max((max(_speeds(result).values()) for result in shown), default=1)
    steps = min(math.ceil(fastest), LONGEST)
    step = (WIDTH - LEFT - RIGHT) / steps
    height = TOP + GROUP * len(shown) + 24

    parts = [_box(0, 0, WIDTH, height, "white"),
             _text(16, 26, f"Speed as a multiple of Soft-RoCE's, on Linux {kernel}",
                   'font-size="16"')]
    for n, (name, colour) in enumerate(COLOURS.items()):
        x = LEFT + 100 * n
        parts += [_box(x, 40, BAR, BAR, colour), _text(x + BAR + 5, 50, name)]
    for n in range(steps + 1):
        parts += [_box(LEFT + n * step, TOP - 4, 1, GROUP * len(shown), "#e3e5e8"),
                  _text(LEFT + n * step, height - 12, f"{n}×", 'text-anchor="middle"')]

    for n, result in enumerate(shown):
        y = TOP + n * GROUP
        parts += [_text(LEFT - 10, y + 14, result["title"], 'text-anchor="end"'),
                  _text(LEFT - 10, y + 29, CLOCKS.get(result["machine"], "by wall clock"),
                        'text-anchor="end" font-size="10" fill="#6a7078"')]
        for name, speed in _speeds(result).items():
            length = min(speed, steps) * step
            parts += [_box(LEFT, y, length, BAR, COLOURS[name]),
                      _text(LEFT + length + 4, y + BAR - 2, f"{speed:.1f}", 'font-size="10"')]
            y += BAR + 1

    return "\n".join([
        "<!-- SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause -->",
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
        ' font-family="sans-serif" font-size="12">', *parts, "</svg>\n"])
