# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Choose the QEMU that runs a guest.

Before release 8, QEMU's emulation of CMPXCHG16B can copy an operand of the preceding instruction
into the flags register, which crashes kernels and programs. The instruction is part of x86-64-v2,
and libraries such as NumPy do not load without it. Where the host's QEMU has that fault, a guest
either goes without the instruction, or runs on the QEMU of Debian 13.
"""

import re
import subprocess
from functools import cache

import unpacked
from host import program
from machine import Arch

FIRST_WITH_GOOD_CMPXCHG16B = 8


@cache
def has_faulty_cmpxchg16b(arch: Arch) -> bool:
    """Whether the host's QEMU has the fault."""
    if arch.qemu != "qemu-system-x86_64":
        return False
    banner = subprocess.run([program(arch.qemu), "--version"], capture_output=True).stdout
    release = re.search(rb"version (\d+)", banner)
    return release is not None and int(release[1]) < FIRST_WITH_GOOD_CMPXCHG16B


def with_good_cmpxchg16b(arch: Arch) -> list[str]:
    """The start of a command line."""
    if not has_faulty_cmpxchg16b(arch):
        return [program(arch.qemu)]
    root = unpacked.root("qemu", ["qemu-system-x86"],
                         "a newer QEMU, because this machine's cannot emulate x86-64-v2 correctly")
    return [f"{root}/usr/bin/{arch.qemu}",
            "-L", f"{root}/usr/share/qemu", "-L", f"{root}/usr/share/seabios"]
