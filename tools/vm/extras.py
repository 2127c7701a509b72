# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Modules that Debian's kernels leave out, built from Debian's source package."""

import shutil
import subprocess
from functools import partial
from pathlib import Path

import debian
from host import cached, say
from machine import Kernel

# Folders of the source, which are built together so that one links to another; and their options.
EXTRAS = {
    "rnbd": (["drivers/infiniband/ulp/rtrs", "drivers/block/rnbd"],
             ["INFINIBAND_RTRS", "INFINIBAND_RTRS_CLIENT", "INFINIBAND_RTRS_SERVER",
              "BLK_DEV_RNBD_CLIENT", "BLK_DEV_RNBD_SERVER"]),
    "siw": (["drivers/infiniband/sw/siw"], ["RDMA_SIW"]),
}


def _fill(name: str, kernel: Kernel, root: Path) -> None:
    folders, options = EXTRAS[name]
    source = debian.source(debian.series_of(kernel.release))
    parts = [shutil.copytree(source / folder, root / Path(folder).name).name for folder in folders]
    (root / "Kbuild").write_text("".join(f"obj-m += {part}/\nsubdir-ccflags-y += -I$(src)/{part}\n"
                                         for part in parts))
    say(f"Building {name} in {root}")
    subprocess.run(["make", "-s", "-j2", "-C", kernel.kdir, f"M={root}",
                    "CONFIG_DEBUG_INFO_BTF_MODULES=",
                    *(f"CONFIG_{option}=m" for option in options), "modules"], check=True)


def build(name: str, kernel: Kernel) -> Path:
    return cached(f"{name}-{kernel.release}", partial(_fill, name, kernel))
