# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""QEMU's monitor, by its JSON protocol."""

import json
import socket
from contextlib import suppress
from typing import Any, Optional

from host import Error


class Monitor:
    def __init__(self) -> None:
        self._near, self.far = socket.socketpair()
        self._lines = self._near.makefile("rb")
        self._near.sendall(b'{"execute": "qmp_capabilities"}\n')

    def options(self) -> list[str]:
        return ["-chardev", f"socket,id=monitor,fd={self.far.fileno()}",
                "-mon", "chardev=monitor,mode=control"]

    def execute(self, command: str, **arguments: Any) -> None:
        with suppress(ConnectionError):     # the caller will notice that QEMU has ended
            self._near.sendall(json.dumps({"execute": command, "arguments": arguments,
                                           "id": 1}).encode() + b"\n")
            answer = next((reply for reply in map(json.loads, self._lines) if "id" in reply), None)
            if answer and "error" in answer:
                raise Error(f"QEMU refused '{command}': {answer['error']['desc']}")

    def why_it_ended(self) -> Optional[str]:
        """Such as "guest-reset". Call this only after QEMU has ended."""
        with suppress(ConnectionError, ValueError):
            for reply in map(json.loads, self._lines):
                if reply.get("event") == "SHUTDOWN":
                    return str(reply["data"]["reason"])
        return None
