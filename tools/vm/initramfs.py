# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The initramfs: busybox, the drivers that reach the host's files, and the guest's orders."""

import os
import shlex
import stat
import subprocess
from pathlib import Path
from typing import IO

import cpio
import preload
import stage
from host import Error, program
from machine import Kernel

GUEST = Path(__file__).resolve().parent / "guest"
ALWAYS = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay"]


def _drivers(kernel: Kernel, names: list[str]) -> list[str]:
    """The files of the drivers that are not built in, in the order of loading."""
    found = subprocess.run(
        [program("modprobe"), "-C", "/dev/null", "-d", kernel.root, "-S", kernel.release,
         "--show-depends", "-a", *names], capture_output=True, text=True)
    if found.returncode:
        raise Error(f"{found.stderr}Linux {kernel.release} lacks a driver that the guest needs. "
                    f"Build it with all of these: {', '.join(names)}.")
    plan = found.stdout
    return list(dict.fromkeys(line.removeprefix("insmod ").strip() for line in plan.splitlines()
                              if line.startswith("insmod ")))


def write(output: IO[bytes], kernel: Kernel, config: dict[str, str], drivers: list[str]) -> None:
    """guest/init describes the variables of `config`. `drivers` are those of optional devices."""
    foreign = kernel.arch.foreign
    archive = cpio.Writer(output)
    busybox = foreign.root / "bin/busybox" if foreign else Path(program("busybox"))
    archive.add_copy("busybox", busybox.resolve())
    archive.add_copy("init", GUEST / "init")

    archive.add_directory("preloaded")
    layers = [stage.directory(kernel), foreign.root if foreign else Path("/")]
    for path, source in sorted(preload.files(layers).items()):
        archive.add_copy(f"preloaded/{path}", source)

    archive.add_directory("drivers")
    for order, driver in enumerate(_drivers(kernel, [*ALWAYS, *drivers])):
        archive.add_copy(f"drivers/{order:02}-{Path(driver).name}", Path(driver).resolve())

    config = {"guest": str(GUEST), "foreign": str(foreign.root) if foreign else "", **config}
    archive.add("config", stat.S_IFREG | 0o644,
                os.fsencode("".join(f"{name}={shlex.quote(value)}\n"
                                    for name, value in config.items())))
    archive.finish()
