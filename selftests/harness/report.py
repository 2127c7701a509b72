# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Merge the results of all machines into one TAP stream."""

import re
import threading
from collections import Counter

RESULT = re.compile(r"(ok|not ok) \d+ (.*)")
SKIP = re.compile(r"# SKIP *(.*)", re.IGNORECASE)


class Report:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tally: Counter[str] = Counter()
        self._failures: list[str] = []
        self._skips: Counter[str] = Counter()
        self.reruns = 0
        print("TAP version 13", flush=True)

    def result(self, test: str, passed: bool, text: str) -> None:
        with self._lock:
            skip = SKIP.search(text)
            if not passed:
                self._failures.append(f"{test}:{text}")
            elif skip:
                self._skips[f"{test}: {skip[1]}"] += 1
            self._tally["failed" if not passed else "skipped" if skip else "ok"] += 1
            print(f"{'ok' if passed else 'not ok'} {self._tally.total()} {test}:{text}", flush=True)

    def comment(self, test: str, text: str) -> None:
        with self._lock:
            print(f"# {test}: {text.removeprefix('# ')}", flush=True)

    def totals(self) -> tuple[int, int]:
        """Passed, and skipped."""
        return self._tally["ok"], self._tally["skipped"]

    def conclude(self) -> bool:
        """Print the totals. A run in which nothing passed is not a success."""
        tally = self._tally
        print(f"1..{tally.total()}")
        for reason, count in sorted(self._skips.items()):
            print(f"# skipped {count} of {reason}")
        for failure in self._failures:
            print(f"# failed: {failure}")
        totals = [f"{tally['ok']} passed", f"{tally['failed']} failed"]
        if tally["skipped"]:
            totals.append(f"{tally['skipped']} skipped")
        if self.reruns:
            totals.append(f"{self.reruns} files begun again after a fault of the emulator")
        print(", ".join(totals), flush=True)
        return tally["ok"] > 0 and not self._failures
