# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Run guests under QEMU."""

import os
import re
import signal
import socket
import subprocess
import termios
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from subprocess import Popen
from typing import IO, Iterator, Optional

import accel
import children
import initramfs
import stage
import virtiofs
from host import memory_file, say
from machine import Machine
from virtiofs import Share

# With random addresses, QEMU translates the C library anew for each process.
APPEND = ("loglevel=5 panic=-1 oops=panic log_buf_len=4M "
          "mitigations=off cryptomgr.notests norandmaps")

# With several emulated CPUs, QEMU now and then fails this assertion while the guest boots.
STALE_MEMORY_MAP = b"iotlb_to_section: Assertion"

# What the runner and the lab exit with, when it is not the command's status.
EMULATOR_FAULT = 123
TIMED_OUT = 124
FAILED = 125


@dataclass(frozen=True)
class Link:
    """A network interface."""

    cable: socket.socket
    bus: str = ""


@dataclass(frozen=True)
class Guest:
    name: str
    number: int                 # from 1
    machine: Machine
    results: Optional[Path]     # for the guest to write to, and for logs that outlive the run
    links: list[Link]
    ports: list[socket.socket]  # /dev/vport*p1 and on, for the command's input and output
    terminal: bool
    shares: tuple[Share, ...] = ()
    options: tuple[str, ...] = ()                   # more for QEMU,
    sockets: tuple[socket.socket, ...] = ()         # and what those refer to

    def _log(self, kind: str) -> Path:
        return self.results / f"{kind}-{self.name}.log" if self.results else memory_file(kind)

    @cached_property
    def console_log(self) -> Path:
        return self._log("console")

    @cached_property
    def emulator_log(self) -> Path:
        return self._log("qemu")

    def show_logs(self) -> None:
        for kind, log in ("console", self.console_log), ("qemu", self.emulator_log):
            text = log.read_text(errors="replace") if log.exists() else ""
            for line in text.splitlines()[-80:]:
                say(f"{kind} {self.name}: {line}")

    def met_emulator_fault(self) -> bool:
        console, emulator = (log.read_bytes() if log.exists() else b""
                             for log in (self.console_log, self.emulator_log))
        return ran_stale_breakpoint(console) or STALE_MEMORY_MAP in emulator


def ran_stale_breakpoint(console: bytes) -> bool:
    """QEMU 7.2 can run a breakpoint that another CPU has already patched out of the kernel.

    The first oops then shows no int3 before the instruction pointer. Freed BPF code does.
    """
    oops = re.search(rb"Oops: (\S+).*?Code: ([^\n]*)", console, re.DOTALL)
    before = re.search(rb"(..) <", oops[2]) if oops and oops[1] == b"int3:" else None
    return before is not None and before[1] != b"cc"


def _quote(path: Path) -> str:
    return str(path).replace(",", ",,")


def mac(guest_number: int, link_index: int) -> str:
    return f"52:54:00:77:{link_index:02x}:{9 + guest_number:02x}"


def _devices(guest: Guest) -> list[str]:
    bus = guest.machine.kernel.arch.bus
    args = ["-chardev", f"file,id=console,path={_quote(guest.console_log)}",
            "-serial", "chardev:console",
            "-device", f"virtio-serial-{bus},max_ports={max(len(guest.ports), 1) + 1}"]
    for tag, path, mode in (("host", Path("/"), ",readonly=on"),
                            ("stage", stage.directory(guest.machine.kernel), ",readonly=on"),
                            *([("results", guest.results, "")] if guest.results else [])):
        args += ["-fsdev",
                 f"local,id={tag},path={_quote(path)},security_model=none,multidevs=remap{mode}",
                 "-device", f"virtio-9p-{bus},fsdev={tag},mount_tag={tag}"]
    for number, port in enumerate(guest.ports, 1):
        args += ["-chardev", f"socket,id=port{number},fd={port.fileno()}",
                 "-device", f"virtserialport,chardev=port{number},nr={number}"]
    if guest.terminal:
        args += ["-chardev", "stdio,id=terminal,signal=off",
                 "-device", "virtconsole,chardev=terminal"]
    return args


def _nics(guest: Guest) -> list[str]:
    bus, args = guest.machine.kernel.arch.bus, []
    for index, link in enumerate(guest.links):
        more = ",romfile=" * (bus == "pci") + f",bus={link.bus}" * bool(link.bus)
        args += ["-netdev", f"socket,id=link{index},fd={link.cable.fileno()}", "-device",
                 f"virtio-net-{bus},netdev=link{index},mac={mac(guest.number, index)}{more}"]
    for index in range(2 if guest.machine.nic else 0):
        args += ["-netdev", f"hubport,id=nic{index},hubid=0",
                 "-device", f"{guest.machine.nic},netdev=nic{index},romfile="]
    return args


def _cpus_and_memory(guest: Guest) -> list[str]:
    """Each virtiofsd reads and writes the guest's memory directly."""
    cpus, nodes = guest.machine.cpus, guest.machine.nodes
    args = ["-smp", f"{cpus},sockets={cpus}" if nodes > 1 else str(cpus),
            "-m", str(guest.machine.memory_mib)]
    for node in range(nodes if guest.shares else 0):
        own = f"{node * cpus // nodes}-{(node + 1) * cpus // nodes - 1}"
        args += ["-object", f"memory-backend-memfd,id=ram{node},share=on,"
                            f"size={guest.machine.memory_mib // nodes}M",
                 *(["-numa", f"node,nodeid={node},cpus={own},memdev=ram{node}"] if nodes > 1 else
                   ["-machine", "memory-backend=ram0"])]
    return args


def _share_devices(guest: Guest, servers: list[socket.socket]) -> list[str]:
    args = []
    for number, server in enumerate(servers):
        args += ["-chardev", f"socket,id=share{number},fd={server.fileno()}",
                 "-device", f"vhost-user-fs-{guest.machine.kernel.arch.bus},chardev=share{number},"
                            f"tag=share{number}"]
    return args


def _start_qemu(guest: Guest, config: dict[str, str], servers: list[socket.socket], log: IO[bytes],
                undo: ExitStack) -> "Popen[bytes]":
    machine = guest.machine
    arch = machine.kernel.arch
    # In memory, so that a killed run leaves nothing behind. The orders can hold secrets.
    archive = undo.enter_context(open(os.memfd_create("initramfs"), "wb"))
    drivers = ["virtio_net"] * bool(guest.links) + ["virtiofs"] * bool(guest.shares)
    initramfs.write(archive, machine.kernel, config, drivers)
    archive.flush()
    command = [*accel.command(machine), "-nodefaults", "-display", "none", "-no-reboot",
               "-machine", arch.board, *_cpus_and_memory(guest),
               "-kernel", str(machine.kernel.image), "-initrd", f"/proc/self/fd/{archive.fileno()}",
               "-append", " ".join([f"console={arch.console}", APPEND, arch.append,
                                    accel.clock(machine), machine.append]),
               *_devices(guest), *_share_devices(guest, servers), *guest.options, *_nics(guest)]
    sockets = [*(link.cable for link in guest.links), *guest.ports, *guest.sockets, *servers]
    # After SIGTERM, QEMU restores the terminal.
    process = undo.enter_context(children.running(
        command, signal.SIGTERM if guest.terminal else signal.SIGKILL,
        pass_fds=[archive.fileno(), *(end.fileno() for end in sockets)], stderr=log,
        stdin=None if guest.terminal else subprocess.DEVNULL,
        stdout=None if guest.terminal else log))
    for end in sockets:
        end.close()
    return process


def _start(guest: Guest, config: dict[str, str], undo: ExitStack) -> list["Popen[bytes]"]:
    config = {"name": guest.name, "results": str(guest.results or ""), **config}
    with open(guest.emulator_log, "wb") as log:
        served = [undo.enter_context(virtiofs.serving(share, log)) for share in guest.shares]
        return [*(daemon for daemon, _ in served),
                _start_qemu(guest, config, [server for _, server in served], log, undo)]


@contextmanager
def running(orders: list[tuple[Guest, dict[str, str]]]) -> Iterator[list["Popen[bytes]"]]:
    """Boot each guest with its orders, which guest/init describes, and end them all afterwards."""
    with ExitStack() as undo:
        if any(guest.terminal for guest, _ in orders) and os.isatty(0):
            # QEMU is killed before it can restore the terminal.
            undo.callback(termios.tcsetattr, 0, termios.TCSANOW, termios.tcgetattr(0))
            undo.callback(os.set_blocking, 0, True)
        yield [process for guest, config in orders for process in _start(guest, config, undo)]
