# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""One host of the lab, through its boots and crashes. Its cables, ports and disks outlast those."""

import socket
from contextlib import ExitStack
from dataclasses import replace
from subprocess import Popen
from typing import Literal

import qemu
from lab_control import Control
from lab_hardware import Disk
from lab_switch import Port, Switch
from monitor import Monitor
from qemu import Guest


class Host:
    def __init__(self, model: Guest, orders: dict[str, str], switch: Switch,
                 disks: list[Disk]) -> None:
        """The model's ports follow those of the two Controls."""
        self.name, self.number = model.name, model.number
        self.control, self.requests = Control(), Control()
        self.ports: list[Port] = [port for port in switch.ports if port.nic.host == self.number]
        self.state: Literal["off", "running", "paused"] = "off"
        self.boots: list[Guest] = []
        self._model, self._orders, self._switch, self._disks = model, orders, switch, disks
        self._undo = ExitStack()
        self._processes: list["Popen[bytes]"] = []

    def reported(self, word: str) -> list[str]:
        return self.control.reports[word]

    def _enter(self, state: Literal["off", "running", "paused"]) -> None:
        self.state = state
        dead = self._switch.dead_hosts
        (dead.discard if state == "running" else dead.add)(self.number)

    def start(self) -> None:
        """QEMU gets copies of the sockets, because they are closed here once it has them."""
        self._monitor = Monitor()
        ports: list[socket.socket] = [self.control.far, self.requests.far, *self._model.ports]
        guest = replace(self._model, ports=[port.dup() for port in ports],
                        links=[replace(link, cable=link.cable.dup()) for link in self._model.links],
                        options=(*(option for disk in self._disks for option in disk.options()),
                                 *self._monitor.options(), *self._model.options),
                        sockets=(self._monitor.far,))
        self.boots.append(guest)
        self.reported("ready").clear()
        self._processes = self._undo.enter_context(qemu.running([(guest, self._orders)]))
        self._enter("running")
        for port in self.ports:
            if not port.plugged:
                self.plug(port, False)

    def cut_power(self) -> None:
        self._enter("off")
        self._undo.close()

    def pause(self, paused: bool) -> None:
        self._monitor.execute("stop" if paused else "cont")
        self._enter("paused" if paused else "running")

    def plug(self, port: Port, plugged: bool) -> None:
        port.plugged = plugged
        if self.state != "off":
            self._monitor.execute("set_link", name=f"link{port.nic.rail}", up=plugged)

    def has_ended(self) -> bool:
        """Unasked: QEMU, or a virtiofsd."""
        return self.state != "off" and any(each.poll() is not None for each in self._processes)

    def why_it_ended(self) -> str:
        """"guest-reset" or "guest-shutdown" if the guest did it on purpose."""
        self.cut_power()
        if b"Kernel panic" in self.boots[-1].console_log.read_bytes():
            return "panic"
        return self._monitor.why_it_ended() or "unknown"
