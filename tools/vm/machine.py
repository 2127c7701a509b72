# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What a guest is made of."""

from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from foreign import ARM64, ARMHF, Foreign
from host import NATIVE, Error


@dataclass(frozen=True)
class Arch:
    qemu: str
    board: str
    cpu: str            # when emulated for speed
    counted_cpu: str    # when instructions are counted
    console: str
    bus: str            # the suffix of QEMU's virtio device names
    append: str
    foreign: Optional[Foreign] = None   # None if the guest runs the host's programs


# QEMU's "max" gains features with each release, and those change the counts. Without ERMS, as
# "rep movsb" would count once for each byte.
COUNTED_X86 = ("qemu64-v1,+ssse3,+sse4.1,+sse4.2,+popcnt,+movbe,+abm,+bmi1,+bmi2,+adx,+aes,"
               "+pclmulqdq,+xsave,+xsaveopt,+avx,+avx2,+fma,+f16c,+fsgsbase,+rdtscp,+rdrand,"
               "+smep,+smap,+arat")

ARCHES = {
    # Emulated PCLMULQDQ and "rep movsb" are slower than the plain code that they replace.
    # FSRM is off too, because memmove() crashes Linux 6.1 on a CPU that has FSRM without ERMS.
    "x86_64": Arch(qemu="qemu-system-x86_64", board="q35,sata=off,smbus=off",
                   cpu="max,-pclmulqdq,-erms,-fsrm", counted_cpu=COUNTED_X86,
                   console="ttyS0", bus="pci",
                   append="tsc=reliable no_timer_check noreplace-smp i8042.nokbd i8042.noaux"),
    "arm64": Arch(qemu="qemu-system-aarch64", board="virt,gic-version=max", cpu="cortex-a72",
                  counted_cpu="cortex-a72", console="ttyAMA0", bus="pci", append="",
                  foreign=None if NATIVE == "arm64" else ARM64),
    # Without LPAE nothing can lie above 4 GiB, and without highmem 1 GiB is what fits.
    "armhf": Arch(qemu="qemu-system-arm", board="virt,highmem=off", cpu="cortex-a15",
                  counted_cpu="cortex-a15", console="ttyAMA0", bus="pci", append="mem=1G",
                  foreign=ARMHF),
}


@dataclass(frozen=True)
class Kernel:
    """A directory with vmlinuz, lib/modules/RELEASE and, unless it is x86_64, a file "arch"."""

    root: Path

    def __post_init__(self) -> None:
        if not self.image.exists() or len(list(self.root.glob("lib/modules/*"))) != 1:
            raise Error(f"{self.root} is not a kernel: it needs a file vmlinuz and one directory "
                        "under lib/modules.")

    @property
    def image(self) -> Path:
        return self.root / "vmlinuz"

    @property
    def modules(self) -> Path:
        return next(self.root.glob("lib/modules/*"))

    @property
    def release(self) -> str:
        return self.modules.name

    @property
    def kdir(self) -> Path:
        return (self.modules / "build").resolve()

    @property
    def arch(self) -> Arch:
        named = self.root / "arch"
        return ARCHES[named.read_text().strip() if named.exists() else "x86_64"]


@dataclass(frozen=True)
class Machine:
    kernel: Kernel
    cpus: int
    memory_mib: int
    append: str
    icount: bool
    needs_x86_64_v2: bool = False   # see emulator.py
    nic: str = ""       # two ports of this model, on one cable; it is also the driver's name
    nodes: int = 1      # of NUMA
