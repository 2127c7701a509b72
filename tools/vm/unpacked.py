# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Programs of Debian 13, unpacked in the cache with their libraries, so that they run on any host.

Each program is pointed at the libraries beside it, which takes no chroot and so no privilege.
"""

import re
import subprocess
from pathlib import Path

from archive import Archive
from host import NATIVE, TRIPLETS, cached, program, say

LIBRARIES = f"usr/lib/{TRIPLETS[NATIVE]}"
LOADER = {"amd64": "ld-linux-x86-64.so.2", "arm64": "ld-linux-aarch64.so.1"}[NATIVE]


def _is_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with open(path, "rb") as file:
        start = file.read(4096)
    return start.startswith(b"\x7fELF") and re.search(rb"/lib(64)?/ld-linux", start) is not None


def relink(tree: Path, root: Path) -> None:
    """Make the programs under `tree` use the libraries under `root`."""
    # One change a call, or patchelf spoils a program that is not position-independent.
    for path in filter(_is_program, tree.rglob("*")):
        for change in (["--force-rpath", "--set-rpath", f"{root / LIBRARIES}"],
                       ["--set-interpreter", f"{root / LIBRARIES}/{LOADER}"]):
            subprocess.run([program("patchelf"), *change, path], check=True)


def root(name: str, packages: list[str], description: str) -> Path:
    """The cache's directory `name`, which has the packages and all that they depend on."""
    def fill(entry: Path) -> None:
        say(f"Fetching {description}")
        archive = Archive()
        archive.update()
        archive.unpack(archive.with_dependencies(packages), entry)
        for directory in "usr/bin", "usr/libexec":
            relink(entry / directory, entry)

    return cached(name, fill)
