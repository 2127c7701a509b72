# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where links come from: virtual cables inside one guest, or the network between two hosts."""

import itertools
import json
import os
from contextlib import ExitStack, contextmanager, nullcontext
from typing import ContextManager, Iterator, Protocol

from hosts import Failure, Host
from links import NOBODY, RXE, SIW, End, Link, Path


class Testbed(Protocol):
    def link(self, transport: str, path: Path) -> ContextManager[Link]:
        ...


def _route_across(near: End, far: End, table: int) -> None:
    near.host.script('''
        ip "$1" route add "$4" dev "$2" src "$3" table "$5"
        ip "$1" rule add pref "$5" iif lo to "$4" lookup "$5"''',
                     "-6" if ":" in near.address else "-4", near.interface, near.address,
                     far.address, table)


@contextmanager
def _with_devices(transport: str, ends: list[End], spent: str = "") -> Iterator[Link]:
    """The devices last for one run. While Soft-RoCE is loaded, GRO merges nothing for tcroce."""
    with ExitStack() as undo:
        made = []
        for end, name in zip(ends, ("bench_client", "bench_server")):
            if transport == RXE and not end.host.script("ls /sys/module/rdma_rxe || true"):
                undo.callback(end.host.run, "rmmod", "rdma_rxe")
            made.append(end.with_device(transport, name))
            undo.callback(made[-1].remove_device)
        yield Link(transport, made[0], made[1], spent)


class NicModel:
    """The two ports of selftests/nic, in the first namespace of a OneGuest."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.path: Path | None = None
        self.ends = {ipv6: [End(host, f"nic{n}", f"{prefix}{n + 1}") for n in range(2)]
                     for ipv6, prefix in ((False, "10.79.0."), (True, "fd79::"))}

    def _plug_in(self, path: Path) -> None:
        self.host.script('''
            [ ! -d /sys/module/nic_model ] || rmmod nic_model
            for table in 101 102; do
                ip -4 rule del pref $table 2>/dev/null || true
                ip -6 rule del pref $table 2>/dev/null || true
            done
            insmod "$1" "rx_buffer=$2"
            for n in 0 1; do
                ethtool -K nic$n tx-udp-segmentation "$4"
                ip link set nic$n up mtu "$3"
                ip address add 10.79.0.$((n + 1))/24 dev nic$n
                ip address add fd79::$((n + 1))/64 dev nic$n nodad
            done
            for n in 0 1; do
                ip neighbour add fd79::$((2 - n)) dev nic$n \
                    lladdr "$(cat /sys/class/net/nic$((1 - n))/address)"
            done''', os.environ["NIC_MODULE"], 4096 if path.mtu > 1500 else 2048, path.mtu,
                         "on" if path.uso else "off")
        for a, b in self.ends.values():
            _route_across(a, b, 101)
            _route_across(b, a, 102)
        self.path = path

    def link(self, transport: str, path: Path) -> ContextManager[Link]:
        if path != self.path:
            self._plug_in(path)
        if transport == SIW:
            self.host.script('''[ -d /sys/module/siw ] || {
                modprobe -a rdma_ucm $(modinfo -F depends "$1" | tr , " "); insmod "$1"; }''',
                             os.environ["SIW_MODULE"])
        return _with_devices(transport, self.ends[path.ipv6],
                             "/sys/module/nic_model/parameters/hardware_ns")


class OneGuest:
    """Both ends are in the first network namespace, the only one where Soft-RoCE and NVMe-oF
    work. Routing rules make their traffic cross the cable all the same. A plain path is one veth
    pair; a shaped one is two, with a bridge between them in the namespace "wire". A
    bottleneck follows a second bridge.
    """

    def __init__(self) -> None:
        self.host = Host()
        self.links: dict[tuple[str, bool, bool, int], Link] = {}
        self.paths: dict[Link, Path] = {}
        self.tables = itertools.count(300)
        self.nics = NicModel(self.host)
        self.host.script('''
            ip netns add wire
            for family in -4 -6; do
                ip $family rule add pref 1000 lookup local
                ip $family rule del pref 0
            done
            sysctl -qw net.ipv4.conf.all.accept_local=1 net.ipv4.conf.all.arp_ignore=1 \
                net.ipv4.tcp_no_metrics_save=1''')

    def link(self, transport: str, path: Path) -> ContextManager[Link]:
        if path.nic:
            return self.nics.link(transport, path)
        key = transport, path.shaped, bool(path.bottleneck), path.clients
        if key not in self.links:
            self.links[key] = self._make(*key)
        link = self.links[key]
        if self.paths.get(link) != path:
            self._shape(link, path)
            self.paths[link] = path
        return nullcontext(link)

    def _make(self, transport: str, shaped: bool, two_hops: bool, clients: int) -> Link:
        n = len(self.links) + 1
        a, b = End(self.host, f"a{n}", f"10.78.{n}.1"), End(self.host, f"b{n}", f"10.78.{n}.2")
        if transport == RXE and not shaped:
            # Its best case: a device that talks to itself takes a shortcut and sends no frames.
            self.host.script('ip link add "$1" up type dummy; ip address add "$2/24" dev "$1"',
                             a.interface, a.address)
            a = a.with_device(transport, f"rdma_{a.interface}")
            return Link(transport, a, a)

        more = [End(self.host, f"a{n}x{i}", f"10.78.{n}.{i + 2}") for i in range(1, clients)]
        if shaped:
            self.host.script('''
                ip -n wire link add "br$1" up type bridge
                for end in $2; do
                    ip link add "$end" type veth peer name "$end" netns wire
                    ip -n wire link set "$end" up mtu 9000 master "br$1"
                done''', n, " ".join(end.interface for end in (a, b, *more)))
            if two_hops:
                self.host.script('''
                    ip -n wire link add "far$1" up type bridge
                    ip -n wire link add "to_b$1" up master "br$1" type veth peer name "to_a$1"
                    for end in "to_a$1" "b$1"; do
                        ip -n wire link set "$end" up master "far$1"
                    done''', n)
        else:
            self.host.run("ip", "link", "add", a.interface, "type", "veth", "peer", b.interface)
        for end in a, b, *more:
            self.host.script('ip link set "$1" up; ip address add "$2/24" dev "$1"',
                             end.interface, end.address)
        for end in a, *more:
            _route_across(end, b, next(self.tables))
            _route_across(b, end, next(self.tables))
        self.host.run("ip", "neighbour", "add", f"10.78.{n}.{NOBODY}", "dev", a.interface,
                      "lladdr", "02:00:00:00:00:01")
        a, b, *more = (end.with_device(transport, f"rdma_{end.interface}") for end in (a, b, *more))
        return Link(transport, a, b, more_clients=tuple(more))

    def _shape(self, link: Link, path: Path) -> None:
        a, b = link.client.interface, link.server.interface
        lines = [f"sysctl -qw net.ipv4.tcp_ecn={int(path.ecn)}"]
        for end in a, b, *(client.interface for client in link.more_clients):
            lines.append(f"ip link set {end} mtu {path.mtu}"
                         f" gso_max_segs {1 if path.netem else 65535}")
            if path.shaped:
                lines += [f"{tc} qdisc del dev {end} root 2>/dev/null || true"
                          for tc in ("tc", "tc -n wire")]
            if path.netem:
                # What netem reorders would pass a qdisc below it.
                hop = f"to_{b}" if end == b and path.bottleneck else end
                lines.append(f"tc -n wire qdisc del dev {hop} root 2>/dev/null || true")
                lines.append(f"tc -n wire qdisc add dev {hop} root netem limit 100000"
                             f" {path.netem}")
        for n, qdisc in enumerate(path.bottleneck):
            parent = f"parent {n}:1" if n else "root"
            lines.append(f"tc -n wire qdisc add dev {b} {parent} handle {n + 1}: {qdisc}")
        if path.server_qdisc:
            lines.append(f"tc qdisc add dev {b} root {path.server_qdisc}")
        if path.client_qdisc:
            lines.append(f"tc qdisc add dev {a} root {path.client_qdisc}")
        self.host.script("\n".join(lines))


class TwoHosts:
    """Interfaces and their MTU stay as they are. A device exists only while it is measured."""

    def __init__(self, client: tuple[Host, str], server: tuple[Host, str]) -> None:
        self.ends = [self._end(*client), self._end(*server)]

    @staticmethod
    def _end(host: Host, interface: str) -> End:
        for device in json.loads(host.script("rdma -j link show 2>/dev/null || echo []")):
            if device.get("netdev") == interface:
                raise Failure(f"{interface} already has the RDMA device {device['ifname']}. "
                              "The benchmark adds its own: remove it, or use another interface.")
        for found in json.loads(host.run("ip", "-4", "-j", "address", "show", "dev", interface)):
            return End(host, interface, found["addr_info"][0]["local"])
        raise Failure(f"{interface} has no IPv4 address. Give it one that the other host reaches.")

    def link(self, transport: str, path: Path) -> ContextManager[Link]:
        return _with_devices(transport, self.ends)
