# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The network between the lab's hosts: a switch for each rail, or a router with two paths.

It is outside the guests, so that its faults outlast a crash and are the same under any kernel.
netem could not repeat its losses: there, every ARP or timer's frame shifts the random sequence.
Here each kind of frame between two NICs has a sequence of its own.
"""

import heapq
import itertools
import select
import socket
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from threading import Thread
from typing import Optional

import lab_frames
import qemu
from lab_addresses import ROUTER_MAC, Nic
from lab_capture import Capture

QUEUE = 10000       # frames that may wait for one NIC
BATCH = 64
ROUTER = bytes.fromhex(ROUTER_MAC.replace(":", ""))


@dataclass(frozen=True)
class Impairment:
    loss: float = 0
    delay_s: float = 0
    bits_per_s: float = 0


class Port:
    def __init__(self, nic: Nic, is_control: bool) -> None:
        self.nic = nic
        self.is_control = is_control    # for on-host, which no fault but a dead host touches
        self.mac = bytes.fromhex(qemu.mac(nic.host, nic.rail).replace(":", ""))
        self.near, self.far = socket.socketpair(type=socket.SOCK_DGRAM)
        self.near.setblocking(False)
        self.plugged = True
        self.sending_until = 0.0
        self.on_the_way = 0
        self.arrived: deque[bytes] = deque(maxlen=QUEUE)

    def fileno(self) -> int:
        return self.near.fileno()


class Switch:
    """Its public members may be changed while it runs."""

    def __init__(self, ports: list[Port], usual: Impairment, seed: int,
                 capture: Optional[Capture]) -> None:
        self.ports = ports
        self.capture = capture
        self.impairments: dict[tuple[Port, Port], Impairment] = {}
        self.partitions: set[tuple[int, int]] = set()       # from one host to another
        self.dead_hosts: set[int] = set()
        self.dead_paths: set[int] = set()
        self._usual = usual
        self._seed = seed
        self._by_mac = {port.mac: port for port in ports}
        self._by_address = {address.packed: port for port in ports if not port.is_control
                            for address in (port.nic.address, port.nic.address6)}
        self._dice: dict[tuple[Port, Port, bytes], Random] = {}
        self._delayed: list[tuple[float, int, Port, bytes]] = []
        self._order = itertools.count()
        Thread(target=self._run, daemon=True).start()

    def _is_lost(self, source: Port, target: Port, frame: bytes, chance: float) -> bool:
        key = source, target, lab_frames.kind(frame)
        if key not in self._dice:
            self._dice[key] = Random(b"%d" % self._seed + source.mac + target.mac + key[2])
        return self._dice[key].random() < chance

    def _deliver(self, target: Port, frame: bytes) -> None:
        if self.capture and not target.is_control and not frame[0] & 1:
            self.capture.add(frame)
        target.arrived.append(frame)

    def _carry(self, source: Port, target: Port, frame: bytes) -> None:
        if not target.plugged or target.nic.host in self.dead_hosts:
            return
        if source.is_control:
            return self._deliver(target, frame)
        how = self.impairments.get((source, target), self._usual)
        if ((source.nic.host, target.nic.host) in self.partitions or target.on_the_way >= QUEUE or
                (how.loss and self._is_lost(source, target, frame, how.loss))):
            return
        if not (how.delay_s or how.bits_per_s):
            return self._deliver(target, frame)
        sent = time.monotonic()
        if how.bits_per_s:
            sent = max(sent, source.sending_until) + 8 * len(frame) / how.bits_per_s
            source.sending_until = sent
        target.on_the_way += 1
        heapq.heappush(self._delayed, (sent + how.delay_s, next(self._order), target, frame))

    def _route(self, source: Port, frame: bytes) -> None:
        target = self._by_address.get(lab_frames.destination(frame))
        if target and lab_frames.flow_hash(frame) % 2 + 1 not in self.dead_paths:
            if passed_on := lab_frames.forwarded(frame, ROUTER, target.mac):
                self._carry(source, target, passed_on)

    def _take(self, source: Port, frame: bytes) -> None:
        """A frame for a group, or for its own sender, is captured once and as it enters."""
        target, to_group = self._by_mac.get(frame[:6]), frame[0] & 1
        if self.capture and not source.is_control and (to_group or target is source):
            self.capture.add(frame)
        if source.nic.routed and not source.is_control:
            if frame[:6] == ROUTER:
                self._route(source, frame)
            return
        for port in [target] if target else self.ports:
            if port is not source and port.nic.rail == source.nic.rail:
                self._carry(source, port, frame)

    def _run(self) -> None:
        while True:
            wait_s = max(self._delayed[0][0] - time.monotonic(), 0) if self._delayed else None
            for port in select.select(self.ports, [port for port in self.ports if port.arrived], [],
                                      wait_s)[0]:
                with suppress(BlockingIOError):
                    for _ in range(BATCH):
                        if len(frame := port.near.recv(1 << 16)) >= 14:
                            self._take(port, frame)
            while self._delayed and self._delayed[0][0] <= time.monotonic():
                _, _, port, frame = heapq.heappop(self._delayed)
                port.on_the_way -= 1
                self._deliver(port, frame)
            for port in self.ports:
                with suppress(BlockingIOError):
                    while port.arrived:
                        port.near.send(port.arrived[0])
                        port.arrived.popleft()
