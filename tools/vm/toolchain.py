# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The compiler and pahole that built Debian's kernels.

A module needs its kernel's compiler, and Kbuild's own programs need that release's C library.
"""

from pathlib import Path

import unpacked
from host import NATIVE, TRIPLETS


def _root(arch: str = NATIVE) -> Path:
    """The programs run here, and build for `arch`."""
    compiler = f"gcc-14-{TRIPLETS[arch].replace('_', '-')}"
    return unpacked.root("toolchain" + f"-{arch}" * (arch != NATIVE),
                         [compiler, "pahole", "libssl3t64"], "the kernel's compiler")


def programs(arch: str = NATIVE) -> Path:
    return _root(arch) / "usr/bin"


def compiler() -> list[str]:
    """The start of a command line. It runs the host's linker, which cannot load its plugin."""
    return [f"{programs()}/{TRIPLETS[NATIVE]}-gcc-14", "-fno-use-linker-plugin"]


def adopt(tree: Path) -> None:
    """Make the programs under `tree`, which are of the same release, run here too."""
    unpacked.relink(tree, _root())
