# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Architectures other than the host's: their compilers, and their unpacked Debian packages."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from host import BUILD, CACHE, TOP, Error

# The other test programs run on the host.
GUEST_TESTS = "selftests/verbs selftests/kverbs selftests/wire"


@dataclass(frozen=True)
class Foreign:
    debian: str
    linux: str          # the kernel's ARCH
    triplet: str

    @property
    def root(self) -> Path:
        return CACHE / f"sysroot-{self.debian}/root"

    @property
    def build(self) -> Path:
        return BUILD / self.debian

    def set_up(self, packages: list[str]) -> None:
        for step in ([f"{TOP}/tools/deps", f"gcc-{self.triplet}"],
                     [f"{TOP}/tools/vm/sysroot", self.debian, *packages]):
            if subprocess.run(step).returncode:
                raise Error(f"Cannot build for {self.debian}, as this failed: {' '.join(step)}")

    def make_arguments(self) -> list[str]:
        return [f"BUILD={self.build}", f"TESTING=$(call parts-in,{GUEST_TESTS})",
                f"ARCH={self.linux}", f"CROSS_COMPILE={self.triplet}-"]

    def make_environment(self) -> dict[str, str]:
        """On the command line, CC would also replace the kernel's own choice of compiler."""
        return {"CC": f"{self.triplet}-gcc --sysroot={self.root}"}


ARM64 = Foreign("arm64", "arm64", "aarch64-linux-gnu")
ARMHF = Foreign("armhf", "arm", "arm-linux-gnueabihf")
I386 = Foreign("i386", "x86", "i686-linux-gnu")
