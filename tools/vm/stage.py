# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Install the product, and the guest kernel's modules, in a tree that overlays the host's root."""

import fcntl
import os
import signal
import subprocess
from pathlib import Path

import children
from host import BUILD, PREFIX, TOP, Error, program, say
from machine import Kernel

PROVIDER = "/usr/lib/tcroce/provider/libtcroce"     # in the guest


def directory(kernel: Kernel) -> Path:
    return BUILD / "stage" / kernel.root.name


def _lay_out(stage: Path, modules: Path, kernel: Kernel) -> None:
    # A directory in the stage would hide the host's link of the same name.
    for name in "bin", "lib", "sbin":
        (stage / "usr" / name).mkdir(parents=True, exist_ok=True)
        if Path("/", name).is_symlink() and not (stage / name).is_symlink():
            (stage / name).symlink_to(f"usr/{name}")
    modules.mkdir(parents=True, exist_ok=True)
    for pattern in "kernel", "modules.order", "modules.builtin", "modules.builtin.modinfo":
        for source in kernel.modules.glob(pattern):
            if not (modules / source.name).is_symlink():
                (modules / source.name).symlink_to(source)


def _index_modules(stage: Path, modules: Path, kernel: Kernel) -> None:
    """depmod takes seconds, so it runs only when its result can differ."""
    facts = f"{kernel.image.stat().st_mtime_ns}\n"
    for module in sorted(modules.glob("[!k]*/**/*.ko*")):
        info = subprocess.check_output([program("modinfo"), module], text=True)
        facts += "".join(line for line in info.splitlines(keepends=True)
                         if line.startswith(("filename", "alias", "depends", "softdep")))
    stamp = modules / ".indexed"
    if not stamp.exists() or stamp.read_text() != facts:
        subprocess.run([program("depmod"), "-b", stage, kernel.release], check=True)
        stamp.write_text(facts)


def _copy_installed(prefix: Path, stage: Path) -> None:
    """All but the module is as good for the guest as for the host, but for where it lies."""
    for part in "sbin/tcroce", "lib/tcroce", "share/tcroce/drop-in.conf":
        (stage / "usr" / part).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["cp", "-dRT", "--preserve=mode", prefix / part, stage / "usr" / part],
                       check=True)
    (stage / "etc/libibverbs.d").mkdir(parents=True, exist_ok=True)
    (stage / "etc/libibverbs.d/tcroce.driver").write_text(f"driver {PROVIDER}\n")


def build(kernel: Kernel, packages: list[str], target: str = "stage") -> None:
    """The target "install" leaves the test programs out."""
    stage = directory(kernel)
    modules = stage / "lib/modules" / kernel.release
    make = [program("make"), "-s", f"-j{os.cpu_count()}", target, f"KDIR={kernel.kdir}",
            f"DESTDIR={stage}"]
    if PREFIX:
        make += ["-C", str(TOP / "kmod"), f"O={BUILD}/kmod-{kernel.root.name}"]
    else:
        make += ["-C", str(TOP), "PREFIX=/usr", f"KSUFFIX=-{kernel.root.name}", "LAB="]
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    if foreign := kernel.arch.foreign:
        if PREFIX:
            raise Error("Only a checkout of tcroce can build for another architecture.")
        foreign.set_up(packages)
        make += foreign.make_arguments()
        env |= foreign.make_environment()

    stage.mkdir(parents=True, exist_ok=True)
    with open(BUILD / "stage/.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not modules.exists():
            say(f"Building tcroce for Linux {kernel.release}")
        _lay_out(stage, modules, kernel)
        if subprocess.run(make, env=env, stdin=subprocess.DEVNULL, stdout=2,
                          preexec_fn=children.dying_with_us(signal.SIGTERM)).returncode:
            raise Error("The build failed; see above. 'make deps' installs what it needs.")
        if PREFIX:
            _copy_installed(PREFIX, stage)
        _index_modules(stage, modules, kernel)
