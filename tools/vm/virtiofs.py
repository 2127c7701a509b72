# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Let a guest write to a directory of the host.

QEMU's 9p server refuses FIFOs and sockets, and loses track of a file once it is unlinked. virtiofsd
does neither. It comes from Debian 13 on every host, because the one in Debian 12 needs root.
"""

import hashlib
import os
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import Popen
from typing import IO, Iterator

import children
import toolchain
import unpacked
from host import cached, memory_file

PRELOAD_SOURCES = sorted((Path(__file__).resolve().parent / "virtiofsd").glob("*.c"))
ID_COUNT = 2 ** 32 - 1


@dataclass(frozen=True)
class Share:
    """One directory, for one guest."""

    path: Path
    # No other guest has it. Two guests that mapped one file would overwrite each other's pages.
    exclusive: bool
    failures: Path = field(default_factory=lambda: memory_file("failed-writes"))

    def failed_writes(self) -> dict[str, str]:
        """The reason, by the file's path."""
        records = os.fsdecode(self.failures.read_bytes()).split("\0")[:-1]
        return {path: os.strerror(int(number))
                for number, path in (record.split(" ", 1) for record in records)}


def _root() -> Path:
    return unpacked.root("virtiofsd", ["virtiofsd", "libc6-dev"], "virtiofsd")


def _preload() -> Path:
    """The library that makes virtiofsd report failed writes."""
    def build(entry: Path) -> None:
        subprocess.run([*toolchain.compiler(), f"--sysroot={_root()}", "-O2", "-Wall", "-Werror",
                        "-shared", "-fPIC", "-nostdlib", "-o", entry / "preload.so",
                        *PRELOAD_SOURCES], check=True)

    version = hashlib.sha256(b"".join(map(Path.read_bytes, PRELOAD_SOURCES))).hexdigest()[:16]
    return cached(f"virtiofsd-preload/{version}", build) / "preload.so"


def prepare() -> None:
    _preload()


def _translation(option: str, own: int, allowed: list[int]) -> list[str]:
    """Turn each of the guest's ids into `own`, unless it is one of the allowed."""
    kept = sorted({own, *allowed})
    gaps = zip([0, *(number + 1 for number in kept)], [*kept, ID_COUNT])
    return [f"{option}=squash-guest:{start}:{own}:{end - start}" for start, end in gaps
            if start < end]


def _identity_options() -> list[str]:
    """The guest has a root. What it creates with sudo must belong to the user on the host."""
    if os.geteuid() == 0:
        return []
    return [*_translation("--translate-uid", os.geteuid(), []),
            *_translation("--translate-gid", os.getegid(), os.getgroups())]


@contextmanager
def serving(share: Share, log: IO[bytes]) -> Iterator[tuple["Popen[bytes]", socket.socket]]:
    """Run virtiofsd. The socket is connected to it, and is for QEMU."""
    # A sandbox would need privileges, and the guest can read all the user's files anyway.
    # Without a cache, all hosts see a write at once. With one, virtiofsd would also keep open
    # every file that the guest has looked at, and run out of descriptors in a large tree.
    command = [f"{_root()}/usr/libexec/virtiofsd", "--shared-dir=.", "--sandbox=none", "--xattr",
               "--log-level=error", "--cache=never", *["--allow-mmap"] * share.exclusive,
               *_identity_options()]
    environment = {"LD_PRELOAD": str(_preload())}
    with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as client, \
            open(share.failures, "ab") as failures:
        # The address is abstract, so that no file is left, but any user could connect to it.
        # Only one connection fits in the queue, so if ours succeeds, virtiofsd will accept ours.
        listener.bind("")
        listener.listen(0)
        client.setblocking(False)
        client.connect(listener.getsockname())
        with children.running([*command, f"--fd={listener.fileno()}"], cwd=share.path,
                              env=environment, pass_fds=[listener.fileno()],
                              stdin=subprocess.DEVNULL, stdout=failures, stderr=log) as process:
            listener.close()
            yield process, client
