# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The conversation between tcroce-lab and the first process of each of its hosts.

It has a serial port of its own, so it needs neither a disk nor the guests' network. An order is a
line. A report is a word, a space, a text and a NUL.

Orders:
    start           run the command
    finish          stop what still runs, and write everything to the host
    finish examine  the same, but run "tcroce doctor" first
Reports:
    ready           RDMA is set up
    late            the timeout passed
    cut             the process that carries the command's output was killed
    check LINE      of what "tcroce check" says
    findings JSON   all that it has found
    doctor TEXT     what "tcroce doctor" said; and as "doctor-json" with --json
    stopped NAME    a process that the command left running was killed
    flushing        data is still being written; this repeats
    unflushed       some data could not be written
    discarded PATH  a file in the user's home that was written only in the guest's memory
    finished        the guest can be switched off

The command "lab" has a second such port. It reports "lab", followed by the name of the call and by
its words, each with a \\x1f behind it. The answer is that name, an exit status and a text.
"""

import os
import socket
import time
from collections import defaultdict
from contextlib import suppress


class Control:
    def __init__(self) -> None:
        self._near, self.far = socket.socketpair()
        self._pending = b""
        self.reports: defaultdict[str, list[str]] = defaultdict(list)   # the texts, by word
        self._last_contact = time.monotonic()

    def fileno(self) -> int:
        return self._near.fileno()

    def silent_s(self) -> float:
        """How long ago the last order or report was."""
        return time.monotonic() - self._last_contact

    def order(self, line: str) -> None:
        self._last_contact = time.monotonic()
        with suppress(ConnectionError):     # the caller will notice that QEMU has ended
            self._near.sendall(f"{line}\n".encode())

    def receive(self) -> None:
        """Call this when the socket is readable."""
        self._last_contact = time.monotonic()
        with suppress(ConnectionError):
            self._pending += self._near.recv(1 << 16)
        *records, self._pending = self._pending.split(b"\0")
        for record in records:
            word, _, text = os.fsdecode(record).partition(" ")
            self.reports[word].append(text)
