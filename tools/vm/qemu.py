# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Start QEMU."""

import ctypes
import re
import signal
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

import accel
import stage
from host import program
from machine import Machine

# With random addresses, QEMU translates the C library anew for each process.
APPEND = ("loglevel=5 panic=-1 oops=panic log_buf_len=4M "
          "mitigations=off cryptomgr.notests norandmaps")
PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Guest:
    name: str
    machine: Machine
    results: Path
    links: list[socket.socket]          # one end of a cable for each network interface
    channel: Optional[socket.socket]    # the command's input and output
    terminal: bool

    @property
    def console_log(self) -> Path:
        return self.results / f"console-{self.name}.log"

    def met_emulator_fault(self) -> bool:
        return self.console_log.exists() and ran_stale_breakpoint(self.console_log.read_bytes())


def ran_stale_breakpoint(console: bytes) -> bool:
    """QEMU 7.2 can run a breakpoint that another CPU has already patched out of the kernel.

    The first oops then shows no int3 before the instruction pointer. Freed BPF code does.
    """
    oops = re.search(rb"Oops: (\S+).*?Code: ([^\n]*)", console, re.DOTALL)
    before = re.search(rb"(..) <", oops[2]) if oops and oops[1] == b"int3:" else None
    return before is not None and before[1] != b"cc"


def _quote(path: Path) -> str:
    return str(path).replace(",", ",,")


def _devices(guest: Guest) -> list[str]:
    bus = guest.machine.kernel.arch.bus
    args = ["-chardev", f"file,id=console,path={_quote(guest.console_log)}",
            "-serial", "chardev:console", "-device", f"virtio-serial-{bus},max_ports=2"]
    for tag, path, mode in (("host", Path("/"), ",readonly=on"),
                            ("stage", stage.directory(guest.machine.kernel), ",readonly=on"),
                            ("results", guest.results, "")):
        args += ["-fsdev",
                 f"local,id={tag},path={_quote(path)},security_model=none,multidevs=remap{mode}",
                 "-device", f"virtio-9p-{bus},fsdev={tag},mount_tag={tag}"]
    for index, link in enumerate(guest.links):
        mac = f"52:54:00:77:{index:02x}:0{guest.name}"
        rom = ",romfile=" if bus == "pci" else ""
        args += ["-netdev", f"socket,id=link{index},fd={link.fileno()}",
                 "-device", f"virtio-net-{bus},netdev=link{index},mac={mac}{rom}"]
    if guest.channel:
        args += ["-chardev", f"socket,id=channel,fd={guest.channel.fileno()}",
                 "-device", "virtserialport,chardev=channel,nr=1"]
    if guest.terminal:
        args += ["-chardev", "stdio,id=terminal,signal=off",
                 "-device", "virtconsole,chardev=terminal"]
    return args


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def start(guest: Guest, initramfs: Path) -> "subprocess.Popen[bytes]":
    machine = guest.machine
    arch = machine.kernel.arch
    command = [program(arch.qemu), "-nodefaults", "-display", "none", "-no-reboot",
               "-machine", arch.board, *accel.arguments(machine),
               "-smp", str(machine.cpus), "-m", str(machine.memory_mib),
               "-kernel", str(machine.kernel.image), "-initrd", str(initramfs),
               "-append", f"console={arch.console} {APPEND} {arch.append} {machine.append}",
               *_devices(guest)]
    sockets = guest.links + ([guest.channel] if guest.channel else [])
    process = subprocess.Popen(command, pass_fds=[end.fileno() for end in sockets],
                               stdin=None if guest.terminal else subprocess.DEVNULL,
                               preexec_fn=_die_with_parent)
    for end in sockets:
        end.close()
    return process
