# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The build machine: its programs, and a cache that all checkouts share."""

import fcntl
import hashlib
import os
import platform
import select
import shutil
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Callable, Iterator

TOP = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "tcroce"
# Installed, TOP is PREFIX/share/tcroce/lab, with the module's source and no Makefile.
PREFIX = None if (TOP / "Makefile").exists() else TOP.parents[2]
# Architectures by Debian's names.
NATIVE = "arm64" if platform.machine() == "aarch64" else "amd64"
TRIPLETS = {"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}


def _version() -> str:
    """A package's files keep their dates, so make would not notice an upgrade."""
    sources = sorted(path for part in ("kmod", "bpf") for path in (TOP / part).rglob("*.*"))
    return hashlib.sha256(b"".join([bytes(TOP), *map(Path.read_bytes, sources)])).hexdigest()[:16]


BUILD = CACHE / "lab" / _version() if PREFIX else TOP / "build"


class Error(Exception):
    """A failure that the user can mend. The text names the cause and the remedy."""


def write_all(descriptor: int, data: bytes) -> None:
    """Wait for room if need be. Our caller, or QEMU, may have made the file non-blocking."""
    while data:
        try:
            data = data[os.write(descriptor, data):]
        except BlockingIOError:
            select.select([], [descriptor], [])


def say(text: str) -> None:
    """If standard error cannot be written, the exit status must still be the right one."""
    with suppress(OSError):
        write_all(2, os.fsencode(f"{text}\n"))


def memory_file(name: str) -> Path:
    """A new file that is on no disk, and ends with this process. Our children can open it too."""
    return Path("/proc/self").resolve() / "fd" / str(os.memfd_create(name))


def program(name: str) -> str:
    """Find a program, also in the directories that only root has on its PATH."""
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    if not found:
        raise Error(f"{name} is not installed. Run: {TOP}/tools/deps fetch lab")
    return found


def check_path(name: str, path: Path) -> None:
    """Refuse a path that make cannot use. `name` is the variable that the user must change."""
    checked = subprocess.run(["/bin/sh", TOP / "tools/check-paths", name, path],
                             capture_output=True)
    if checked.returncode:
        raise Error(os.fsdecode(checked.stderr).strip())


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Keep other processes from the part of the cache that `name` stands for."""
    check_path("XDG_CACHE_HOME", CACHE)
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f".{name.replace('/', '-')}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """Return the cache's directory `name`, having `fill` make it if it is not complete."""
    entry = CACHE / name
    complete = entry / ".complete"
    if complete.exists():
        return entry
    with locked(name):
        if not complete.exists():
            shutil.rmtree(entry, ignore_errors=True)
            entry.mkdir(parents=True)
            try:
                fill(entry)
            except BaseException:
                shutil.rmtree(entry)
                raise
            complete.touch()
    return entry
