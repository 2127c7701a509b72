# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where links come from: virtual cables inside one guest, or the network between two hosts."""

import json
from contextlib import ExitStack, contextmanager
from typing import ContextManager, Iterator, Protocol

from hosts import Failure, Host
from links import RXE, End, Link, Path


class Testbed(Protocol):
    def link(self, transport: str, path: Path) -> ContextManager[Link]:
        ...


class OneGuest:
    """Both ends are in the first network namespace, the only one where Soft-RoCE and NVMe-oF
    work. Routing rules make their traffic cross the cable all the same. A plain path is one veth
    pair; a shaped one is two, with a bridge between them in the namespace "wire".
    """

    def __init__(self) -> None:
        self.host = Host()
        self.links: dict[tuple[str, bool], Link] = {}
        self.paths: dict[Link, Path] = {}
        self.host.script('''
            ip netns add wire
            ip rule add pref 1000 lookup local
            ip rule del pref 0
            sysctl -qw net.ipv4.conf.all.accept_local=1 net.ipv4.conf.all.arp_ignore=1 \
                net.ipv4.tcp_no_metrics_save=1''')

    @contextmanager
    def link(self, transport: str, path: Path) -> Iterator[Link]:
        key = transport, path.shaped
        if key not in self.links:
            self.links[key] = self._make(*key)
        link = self.links[key]
        if self.paths.get(link) != path:
            self._shape(link, path)
            self.paths[link] = path
        yield link

    def _make(self, transport: str, shaped: bool) -> Link:
        n = len(self.links) + 1
        a, b = End(self.host, f"a{n}", f"10.78.{n}.1"), End(self.host, f"b{n}", f"10.78.{n}.2")
        if transport == RXE and not shaped:
            # Its best case: a device that talks to itself takes a shortcut and sends no frames.
            self.host.script('ip link add "$1" up type dummy; ip address add "$2/24" dev "$1"',
                             a.interface, a.address)
            a = a.with_device(transport, f"rdma_{a.interface}")
            return Link(transport, a, a)

        if shaped:
            self.host.script('''
                ip -n wire link add "br$1" up type bridge
                for end in "a$1" "b$1"; do
                    ip link add "$end" type veth peer name "$end" netns wire
                    ip -n wire link set "$end" up mtu 9000 master "br$1"
                done''', n)
        else:
            self.host.run("ip", "link", "add", a.interface, "type", "veth", "peer", b.interface)
        for table, (near, far) in enumerate([(a, b), (b, a)], start=2 * n):
            self.host.script('''
                ip link set "$1" up
                ip address add "$2/24" dev "$1"
                ip route add "$3" dev "$1" src "$2" table "$4"
                ip rule add pref "$4" iif lo to "$3" lookup "$4"''',
                             near.interface, near.address, far.address, table)
        return Link(transport, *(e.with_device(transport, f"rdma_{e.interface}") for e in (a, b)))

    def _shape(self, link: Link, path: Path) -> None:
        a, b = link.client.interface, link.server.interface
        lines = [f"sysctl -qw net.ipv4.tcp_ecn={int(path.ecn)}"]
        for end in a, b:
            lines.append(f"ip link set {end} mtu {path.mtu}"
                         f" gso_max_segs {1 if path.netem else 65535}")
            if path.shaped:
                lines += [f"{tc} qdisc del dev {end} root 2>/dev/null || true"
                          for tc in ("tc", "tc -n wire")]
            if path.netem:
                lines.append(f"tc -n wire qdisc add dev {end} root handle 1: netem limit 100000"
                             f" {path.netem}")
        for n, qdisc in enumerate(path.bottleneck, start=1):
            lines.append(f"tc -n wire qdisc add dev {b} parent {n}:1 handle {n + 1}: {qdisc}")
        if path.server_qdisc:
            lines.append(f"tc qdisc add dev {b} root {path.server_qdisc}")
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

    @contextmanager
    def link(self, transport: str, path: Path) -> Iterator[Link]:
        with ExitStack() as undo:
            ends = []
            for end, name in zip(self.ends, ("bench_client", "bench_server")):
                ends.append(end.with_device(transport, name))
                undo.callback(ends[-1].remove_device)
            yield Link(transport, *ends)
