# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The parts of a lab's host that the tests' guests lack, as options for QEMU."""

import shutil
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import IO

from host import CACHE

MOST_SWAP = 32 << 30
OUTSIDE = "169.254.78"


class Disk:
    """A sparse file without a name, so that it ends with the lab."""

    def __init__(self, serial: str, size: int) -> None:
        self._serial = serial
        self._file: IO[bytes] = tempfile.TemporaryFile(dir=CACHE)
        self._file.truncate(size // 4096 * 4096)

    def options(self) -> list[str]:
        path = Path("/proc/self").resolve() / "fd" / str(self._file.fileno())
        return ["-drive", f"if=none,id={self._serial},file={path},format=raw,cache=unsafe,"
                          "discard=unmap,werror=report,file.locking=off",
                "-device", f"virtio-blk-pci,drive={self._serial},serial={self._serial}"]


def disks(args: Namespace) -> list[Disk]:
    """What a host writes outside the shares is in a tmpfs, which swap lets outgrow its memory."""
    swap = min(MOST_SWAP, shutil.disk_usage(CACHE).free // args.hosts)
    return ([Disk("data", int(args.disk))] if args.disk else []) + [Disk("swap", swap)]


def nic_bus(args: Namespace, rail: int) -> str:
    return "" if args.numa == 1 else f"slot{rail}" if rail < args.nics else "pcie.0"


def numa_buses(args: Namespace) -> list[str]:
    """A PCI root for each node, and a slot under one of them for each NIC.

    A later device has to name its bus, or QEMU tries to put it on the last of these roots.
    """
    options = []
    for node in range(args.numa if args.numa > 1 else 0):
        options += ["-device", f"pxb-pcie,id=root{node},bus_nr={16 * (node + 1)},numa_node={node},"
                               "bus=pcie.0"]
    for rail in range(args.nics if args.numa > 1 else 0):
        options += ["-device", f"pcie-root-port,id={nic_bus(args, rail)},chassis={rail + 1},"
                               f"bus=root{rail * args.numa // args.nics}"]
    return options


def forwarding(args: Namespace) -> list[str]:
    """A NIC that only takes connections. The Nth goes to its port N; see guest/lab-network.sh."""
    rules = "".join(f",hostfwd=tcp:127.0.0.1:{port}-{OUTSIDE}.15:{index}"
                    for index, (_, port) in enumerate(args.forward, 1))
    return ["-netdev", f"user,id=outside,restrict=on,ipv6=off,net={OUTSIDE}.0/24{rules}", "-device",
            "virtio-net-pci,netdev=outside,mac=52:54:00:77:ff:00,romfile="] if rules else []


def debugger(socket: Path) -> list[str]:
    """Not a TCP port, through which any user of the machine could read the caller's files."""
    return ["-S", "-chardev", f"socket,id=gdb,path={socket},server=on,wait=off",
            "-gdb", "chardev:gdb"]
