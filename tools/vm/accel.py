# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Choose between KVM and emulation."""

import os
import platform
import subprocess
from pathlib import Path

from host import cached, program, say
from machine import Kernel, Machine

KVM = ["-accel", "kvm", "-cpu", "host"]
TRIAL_S = 8


def _kvm_boots(kernel: Kernel) -> bool:
    """/dev/kvm can exist and still not run a guest. With no root, a good boot ends in a panic."""
    arch = kernel.arch
    try:
        trial = subprocess.run(
            [program(arch.qemu), *KVM, "-machine", arch.board, "-m", "512", "-nodefaults",
             "-display", "none", "-no-reboot", "-serial", "stdio", "-kernel", str(kernel.image),
             "-append", f"console={arch.console} quiet panic=-1"],
            stdin=subprocess.DEVNULL, capture_output=True, timeout=TRIAL_S)
    except subprocess.TimeoutExpired:
        return False
    return b"Unable to mount root" in trial.stdout


def _kvm_works(kernel: Kernel) -> bool:
    def judge(entry: Path) -> None:
        if _kvm_boots(kernel):
            (entry / "works").touch()
        else:
            say(f"KVM cannot run a guest here, so guests are emulated. Remove {entry} to retry.")

    native = kernel.arch.qemu == f"qemu-system-{platform.machine()}"
    if not native or not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    return (cached(f"kvm-{platform.release()}", judge) / "works").exists()


def fastest(kernel: Kernel) -> list[str]:
    return KVM if _kvm_works(kernel) else ["-accel", "tcg,thread=multi", "-cpu", kernel.arch.cpu]


def arguments(machine: Machine) -> list[str]:
    if machine.icount:
        return ["-accel", "tcg", "-cpu", machine.kernel.arch.counted_cpu,
                "-icount", "shift=0,sleep=off"]
    return fastest(machine.kernel)
