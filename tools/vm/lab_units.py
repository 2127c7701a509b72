# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Numbers and quantities as people type them, for argparse."""

import argparse
import re
from typing import Callable


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch("[0-9]+", text.strip()) or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"give a number from {low} to {high}, not {text!r}")
        return int(text)
    return parse


def _quantity(units: dict[str, float], example: str, most: float) -> Callable[[str], float]:
    """0 needs no unit."""
    def parse(text: str) -> float:
        found = re.fullmatch(r"(\d*\.?\d+) *(\S*)", text.strip().lower())
        if text.strip() == "0":
            return 0
        if not found or found[2] not in units or float(found[1]) * units[found[2]] > most:
            raise argparse.ArgumentTypeError(f"give {example}, not {text!r}")
        return float(found[1]) * units[found[2]]
    return parse


seconds = _quantity({"": 1, "s": 1, "m": 60, "min": 60, "h": 3600}, "a time such as 90 or 10m", 1e7)
delay_s = _quantity({"us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1},
                    "up to 10s with its unit, such as 1ms", 10)
share = _quantity({"%": 0.01}, "up to 100% with the sign, such as 1%", 1)
bits_per_s = _quantity({f"{prefix}{unit}": scale for unit in ("bit", "bit/s")
                        for prefix, scale in (("k", 1e3), ("m", 1e6), ("g", 1e9))},
                       "up to 100gbit with its unit, such as 100mbit", 1e11)
size_bytes = _quantity({f"{prefix}{unit}": 1024 ** power for unit in ("", "b", "ib")
                        for power, prefix in enumerate("kmgt", 1)},
                       "up to 1T with its unit, such as 64M or 10G", 1024 ** 4)
