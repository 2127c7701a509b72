# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Tell the user of tcroce-lab how a run ended, and choose the exit status."""

import re
import signal
from collections import Counter
from pathlib import Path

from host import Error, say
from lab_host import Host
from lab_run import SILENCE_S, Run
from qemu import EMULATOR_FAULT, TIMED_OUT, Guest

WRITE_LOST = 121
ERRORS_FOUND = 121
KERNEL_COMPLAINED = 122
COMPLAINT = re.compile(r"BUG[: ]|WARNING:|Oops|Kernel panic|UBSAN:|INFO: (task|rcu)|detected stall")
MOST_LINES = 30     # in the list of discarded files


def _summarize(files: set[Path]) -> list[str]:
    """Name each relative path. If there are too many, name directories instead of the deepest."""
    for depth in range(max(len(file.parts) for file in files), 0, -1):
        counts = Counter(Path(*file.parts[:depth]) for file in files)
        if len(counts) <= MOST_LINES:
            break
    return [str(path) if path in files else f"{path}/ ({count} file{'s' * (count > 1)})"
            for path, count in sorted(counts.items())]


def _tell_what_the_hosts_reported(run: Run, home: Path) -> None:
    for host in run.hosts:
        for text in host.reported("doctor"):
            say(f'tcroce-lab: "tcroce doctor" on {host.name} says:\n{text}')
    for host in run.hosts:
        if names := sorted(set(host.reported("stopped"))):
            say(f"tcroce-lab: killed what still ran on {host.name}: {', '.join(names)}")
    if files := {Path(path) for host in run.hosts for path in host.reported("discarded")}:
        say("tcroce-lab: the command wrote these files in your home, and they are discarded. "
            "To keep such files, add --share with their directory.")
        for line in _summarize(files):
            say(f"  {home}/{line}")


def _losses(run: Run, unfinished: list[Host]) -> list[str]:
    """One message for each thing that was written and did not reach the host."""
    failed = {path: reason for host in run.hosts for share in host.boots[0].shares
              for path, reason in share.failed_writes().items()}
    losses = [f"A write to {path} failed on the host: {reason}. The file is incomplete. Make "
              "room or mend the disk, and run again." for path, reason in sorted(failed.items())]
    if run.streams.failure and not isinstance(run.streams.failure, BrokenPipeError):
        losses.append(str(run.streams.failure))
    first = run.hosts[0]
    if first.reported("cut"):
        losses.append("The command killed a 'cat' that carried its output. Kill processes by "
                      "their ids, not by name.")
    if run.switch.capture and run.switch.capture.failed:
        losses.append(f"The capture {run.switch.capture.path} is incomplete, because a write to it "
                      "failed. Make room on its disk, and run again.")
    for host in run.hosts:
        if host.reported("unflushed"):
            losses.append(f"A file system or a disk on {host.name} did not write out its "
                          "data. Unmount it in the command while its server still answers.")
    if not (losses or run.streams.failure or run.died or run.late):
        losses = [f"{host.name} did not answer for {SILENCE_S} s after the command ended, so "
                  "files may be incomplete. Look for what the command did to freeze it."
                  for host in unfinished]
    return losses


def _complaining(guest: Guest) -> bool:
    lines = guest.console_log.read_text(errors="replace").splitlines()
    first = next((n for n, line in enumerate(lines) if COMPLAINT.search(line)), len(lines))
    for line in lines[first:first + 80]:
        say(f"{guest.name}: {line}")
    return first < len(lines)


def conclude(run: Run, unfinished: list[Host], home: Path) -> int:
    guests = [guest for host in run.hosts for guest in host.boots]
    status = run.streams.status
    _tell_what_the_hosts_reported(run, home)
    losses = _losses(run, unfinished)
    for loss in losses:
        say(f"tcroce-lab: {loss}")

    if any(guest.met_emulator_fault() for guest in guests):
        say("tcroce-lab: a VM died of a known fault of QEMU's emulation of several CPUs. "
            "Run again, or use --cpus 1.")
        return EMULATOR_FAULT
    if [guest for guest in guests if _complaining(guest)]:
        ending = "did not end" if status is None or run.late else f"ended with status {status}"
        say(f"tcroce-lab: a kernel complained, as shown above. The command {ending}.")
        return KERNEL_COMPLAINED
    if run.late:
        say(f"tcroce-lab: the command did not finish in {run.timeout_s:g} s.")
        return TIMED_OUT
    if run.died:
        for guest in guests:
            guest.show_logs()
        raise Error("a VM stopped before the command ended." if status is None else
                    f"a VM stopped before its files were written. The command's status: {status}.")
    if losses:
        return status or WRITE_LOST
    if run.streams.failure or status is None:
        return 128 + signal.SIGPIPE
    return status or (ERRORS_FOUND if run.errors_found else 0)
