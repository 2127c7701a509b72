# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""--keep: what happened in a run, saved for CI to upload."""

import time
from datetime import datetime, timezone
from pathlib import Path

from lab_host import Host

REPORTS = {"findings": "findings.json", "doctor-json": "doctor.json"}


class Timeline:
    def __init__(self) -> None:
        self._begun = time.monotonic()
        self.lines: list[str] = []

    def add(self, event: str) -> None:
        self.lines.append(f"{datetime.now(timezone.utc):%FT%T}Z "
                          f"{time.monotonic() - self._begun:9.3f} {event}\n")


def clear(directory: Path) -> None:
    """Findings of an earlier run would pass for this one's."""
    directory.mkdir(parents=True, exist_ok=True)
    for ending in "console.log", *REPORTS.values():
        for file in directory.glob(f"host[0-9]*-{ending}"):
            file.unlink()
    (directory / "timeline.txt").write_text("")


def save(directory: Path, hosts: list[Host], timeline: Timeline) -> None:
    (directory / "timeline.txt").write_text("".join(timeline.lines), errors="replace")
    for host in hosts:
        (directory / f"{host.name}-console.log").write_bytes(
            b"".join(boot.console_log.read_bytes() for boot in host.boots))
        for word, ending in REPORTS.items():
            for text in host.reported(word):
                (directory / f"{host.name}-{ending}").write_text(f"{text}\n", errors="replace")
