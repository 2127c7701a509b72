# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""--capture: frames in pcap format."""

import struct
import time
from pathlib import Path

from host import write_all

HEADER = struct.pack("=IHHiIII", 0xa1b2c3d4, 2, 4, 0, 0, 65535, 1)


class Capture:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.failed = False
        self._file = open(path, "wb")
        self._write(HEADER)

    def _write(self, data: bytes) -> None:
        try:
            write_all(self._file.fileno(), b"" if self.failed else data)
        except OSError:
            self.failed = True

    def add(self, frame: bytes) -> None:
        when = divmod(time.time_ns() // 1000, 1000000)
        self._write(struct.pack("=IIII", *when, len(frame), len(frame)) + frame)
