# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Merge the results of all machines into one TAP stream."""

import re
import threading
from collections import Counter

RESULT = re.compile(r"(ok|not ok) \d+ (.*)")
SKIP = re.compile(r"# SKIP", re.IGNORECASE)


class Report:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tally: Counter[str] = Counter()
        self._failures: list[str] = []
        print("TAP version 13", flush=True)

    def result(self, test: str, passed: bool, text: str) -> None:
        with self._lock:
            if not passed:
                self._failures.append(f"{test}:{text}")
            self._tally["failed" if not passed else "skipped" if SKIP.search(text) else "ok"] += 1
            print(f"{'ok' if passed else 'not ok'} {self._tally.total()} {test}:{text}", flush=True)

    def comment(self, test: str, text: str) -> None:
        with self._lock:
            print(f"# {test}: {text.removeprefix('# ')}", flush=True)

    def conclude(self) -> bool:
        """Print the totals. A run in which no case was found is not a success."""
        tally = self._tally
        print(f"1..{tally.total()}")
        for failure in self._failures:
            print(f"# failed: {failure}")
        skipped = f", {tally['skipped']} skipped" if tally["skipped"] else ""
        print(f"{tally['ok']} passed, {tally['failed']} failed{skipped}", flush=True)
        return tally.total() > 0 and not self._failures
