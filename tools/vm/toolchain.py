# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The compiler and pahole that built Debian's kernels, made to run on any host.

A module needs its kernel's compiler, and Kbuild's own programs need that release's C library. The
programs are pointed at the libraries beside them, which takes no chroot and so no privilege.
"""

import subprocess
from pathlib import Path

from archive import Archive
from host import cached, program, say

PACKAGES = ["gcc-14-x86-64-linux-gnu", "pahole", "libssl3t64"]
LIBRARIES = "usr/lib/x86_64-linux-gnu"


def _is_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with open(path, "rb") as file:
        start = file.read(4096)
    return start.startswith(b"\x7fELF") and b"/lib64/ld-linux" in start


def _relink(tree: Path, root: Path) -> None:
    # One change a call, or patchelf spoils a program that is not position-independent.
    for path in filter(_is_program, tree.rglob("*")):
        for change in (["--force-rpath", "--set-rpath", f"{root / LIBRARIES}"],
                       ["--set-interpreter", f"{root / LIBRARIES}/ld-linux-x86-64.so.2"]):
            subprocess.run([program("patchelf"), *change, path], check=True)


def _fill(root: Path) -> None:
    say("Fetching the kernel's compiler")
    archive = Archive()
    archive.update()
    archive.unpack(archive.with_dependencies(PACKAGES), root)
    for directory in "usr/bin", "usr/libexec":
        _relink(root / directory, root)


def _root() -> Path:
    return cached("toolchain", _fill)


def programs() -> Path:
    return _root() / "usr/bin"


def adopt(tree: Path) -> None:
    """Make the programs under `tree`, which are of the same release, run here too."""
    _relink(tree, _root())
