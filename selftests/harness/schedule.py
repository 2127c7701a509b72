# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Share the tests among workers, booting as seldom as that allows."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Optional

from catalog import Machine, Test
from report import Report
from session import EmulatorFault, Options, Session

MAX_RERUNS = 5      # in one run


class Schedule:
    def __init__(self, tests: list[Test], options: Options, results: Path,
                 last: list[Test]) -> None:
        # The longest go first, so that no worker ends long after the others.
        self._waiting = sorted(tests, key=lambda test: -test.timeout_s)
        self._last = last
        self._options = options
        self._results = results
        self._running: dict[int, Machine] = {}
        self._lock = threading.Lock()

    def _take(self, worker: int) -> Optional[Test]:
        """Prefer a test for this worker's machine, then one for a machine that nobody has."""
        with self._lock:
            if not self._waiting:
                return None
            test = min(self._waiting, key=lambda test: (test.machine != self._running.get(worker),
                                                        test.machine in self._running.values()))
            self._waiting.remove(test)
            self._running[worker] = test.machine
            return test

    def _retire(self, session: Session, report: Report) -> None:
        if session.machine.kind != "host":
            all(self._run(session, test, report) for test in self._last)
        session.close()

    def _run(self, session: Session, test: Test, report: Report) -> bool:
        try:
            return session.run(test, report)
        except EmulatorFault:
            with self._lock:
                if report.reruns < MAX_RERUNS and test not in self._last:
                    report.reruns += 1
                    self._waiting.append(test)
                else:
                    report.result(test.name, False, "the emulator failed")
            return False

    def _work(self, worker: int, report: Report) -> None:
        session: Optional[Session] = None
        try:
            while test := self._take(worker):
                if session and session.machine != test.machine:
                    self._retire(session, report)
                    session = None
                start = time.monotonic()
                session = session or Session(test.machine, self._options, self._results / test.name)
                if not self._run(session, test, report):
                    session.close()
                    session = None
                report.comment(test.name, f"took {time.monotonic() - start:.0f} s")
            if session:
                self._retire(session, report)
        finally:
            if session:
                session.close()

    def run(self, workers: int, report: Report) -> None:
        with ThreadPoolExecutor(workers) as pool:
            try:
                for work in [pool.submit(self._work, n, report) for n in range(workers)]:
                    work.result()
            finally:
                with self._lock:
                    self._waiting.clear()
