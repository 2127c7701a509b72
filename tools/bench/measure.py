# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Run the jobs behind some rows, and turn their samples into results."""

import statistics
import sys
import time
from collections import defaultdict
from typing import Any

from hosts import Failure
from jobs import Job, Sample
from links import RXE, TCROCE
from rows import COST, COUNTED, Row
from testbeds import Testbed

Result = dict[str, Any]     # a row of the JSON report


def unit(row: Row) -> str:
    return "instr." if row.figure.unit == "ns" and row.machine == COUNTED else row.figure.unit


class Measurements:
    def __init__(self) -> None:
        self.samples: dict[tuple[Job, str], list[Sample]] = defaultdict(list)
        self.errors: dict[tuple[Job, str], str] = {}

    def take(self, testbed: Testbed, rows: list[Row], repeats: int) -> None:
        """The transports take turns, so that a change in the host's load falls on all alike."""
        done: set[tuple[Job, str]] = set()
        for row in rows:
            started = time.monotonic()
            keys = [(job, transport) for job in row.jobs for transport in row.transports
                    if (job, transport) not in done]
            done.update(keys)
            for _ in range(repeats):
                for key in keys:
                    if key not in self.errors and len(self.samples[key]) < repeats:
                        self._run(testbed, *key, repeats)
            took = "" if row.machine == COUNTED else f" in {time.monotonic() - started:.0f} s"
            print(f"measured {row.name}{took}", file=sys.stderr, flush=True)

    def _run(self, testbed: Testbed, job: Job, transport: str, repeats: int) -> None:
        try:
            with testbed.link(transport, job.path) as link:
                self.samples[job, transport] += job.run(link, repeats if job.batched else 1)
        except Failure as failure:
            self.errors[job, transport] = str(failure)

    def _values(self, row: Row, job: Job, transport: str) -> list[float]:
        return [s[row.figure.key] * row.figure.scale for s in self.samples[job, transport]]

    def _cell(self, row: Row, transport: str) -> dict[str, Any]:
        for job in row.jobs:
            if error := self.errors.get((job, transport)):
                return {"error": error}
        values = self._values(row, row.job, transport)
        if row.baseline:
            baseline = statistics.median(self._values(row, row.baseline, transport))
            values = [value / baseline for value in values]
        return {"median": statistics.median(values), "values": values}

    def result(self, row: Row) -> Result:
        cells = {transport: self._cell(row, transport) for transport in row.transports}
        ours, theirs = (cells.get(transport, {}).get("median") for transport in (TCROCE, RXE))
        lower = row.figure.lower_is_better

        advantage = None
        if ours and theirs and (row.bound is None or row.figure is COST):
            advantage = theirs / ours if lower else ours / theirs
        target, met = None, None
        if row.times_rxe:
            target = f"{row.times_rxe:g}x"
            met = advantage >= row.times_rxe if advantage else None
        elif row.bound is not None:
            target = f"{'<=' if lower else '>='} {row.bound:,g}"
            if ours is not None:
                met = ours <= row.bound if lower else ours >= row.bound
        return {"name": row.name, "title": row.title, "machine": row.machine, "unit": unit(row),
                "lower_is_better": lower, "transports": cells, "times_soft_roce": advantage,
                "target": target, "met": met}
