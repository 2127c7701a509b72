# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""From what the user calls a kernel, in KERNEL or --kernel, to its directory."""

import os
import subprocess
from pathlib import Path

import debian
import kernel_tree
from host import TOP, Error, check_path
from machine import Kernel

DEFAULT = "6.12"
SELF_BUILT = ("debug", "debug-rt", "arm64-64k", "armhf")
HELP = (f"a series of Debian's such as {DEFAULT}, or newest, either with -rt for real time or "
        f"-arm64 for that CPU; {', '.join(SELF_BUILT)}; or a directory, such as a built tree")


def default() -> str:
    return os.environ.get("KERNEL") or DEFAULT


def find(typed: str) -> Kernel:
    """Fetches or builds the kernel if the cache does not have it."""
    check_path("CURDIR", TOP)
    name = typed.strip().lower()
    if debian.NAME.fullmatch(name):
        return Kernel(debian.kernel(name))
    if name in SELF_BUILT:
        built = subprocess.run([TOP / "tools/kernel/build", name], stdout=subprocess.PIPE,
                               text=True)
        if built.returncode:
            raise Error(f"The {name} kernel did not build; see above.")
        return Kernel(Path(built.stdout.rstrip("\n")))
    if not Path(typed).is_dir():
        raise Error(f"There is no kernel '{typed}'. Give {HELP}.")
    path = Path(typed).resolve()
    check_path("KERNEL", path)
    return Kernel(kernel_tree.adopt(path) if kernel_tree.is_tree(path) else path)
