# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Relay a guest command's output, and learn its exit status."""

import os
import re
import secrets
import select
import socket
import time
from typing import IO, Optional

from host import Error, write_all


class OutputLost(Error):
    """The output could not be written, for a reason other than that its reader has gone."""


class Channel:
    """The guest ends the output with a mark that no command knows, the status and a newline.

    It writes these in one piece, but processes that the command left running can write more
    afterwards. That is kept for the next call of relay().
    """

    def __init__(self, output: IO[bytes]) -> None:
        self._output = output
        self._pending = b""
        self.near, self.far = socket.socketpair()
        # A second guest's QEMU holds the lifeline. When that QEMU exits, _watch becomes readable.
        self._watch, self.lifeline = socket.socketpair()
        self.mark = "\x1e" + secrets.token_hex(8)

    def _printable(self) -> int:
        """How many of the pending bytes cannot be part of the ending."""
        mark = self.mark.encode()
        if mark in self._pending:
            return self._pending.index(mark)
        start = self._pending.rfind(mark[:1])
        could_be_mark = start >= 0 and mark.startswith(self._pending[start:])
        return start if could_be_mark else len(self._pending)

    def _pass_on(self) -> Optional[int]:
        """Write the pending output. Return the status if the ending follows it."""
        cut = self._printable()
        try:
            write_all(self._output.fileno(), self._pending[:cut])
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OutputLost(f"The command's output could not be written: {error.strerror}. "
                             "Send it somewhere else, and run again.") from error
        self._pending = self._pending[cut:]
        if not (ending := re.match(self.mark.encode() + rb"(\d+)\n", self._pending)):
            return None
        self._pending = self._pending[ending.end():]
        return int(ending[1])

    def relay(self, timeout_s: Optional[float], with_stdin: bool) -> Optional[int]:
        """Return the command's status, or None if a guest died.

        Raises TimeoutError, BrokenPipeError and OutputLost.
        """
        deadline = time.monotonic() + timeout_s if timeout_s else None
        sources = [self.near.fileno(), self._watch.fileno()] + ([0] if with_stdin else [])
        while (status := self._pass_on()) is None:
            left = deadline - time.monotonic() if deadline else None
            if left is not None and left <= 0:
                raise TimeoutError
            ready = select.select(sources, [], [], left)[0]
            if self.near.fileno() in ready:
                try:
                    data = self.near.recv(1 << 16)
                except ConnectionResetError:
                    data = b""
                if not data:
                    return None
                self._pending += data
            elif self._watch.fileno() in ready:
                return None
            elif ready:
                if typed := os.read(0, 4096):
                    self.near.sendall(typed)
                else:
                    sources.remove(0)
        return status
