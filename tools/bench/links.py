# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A link joins two ends by one transport; a path is what happens to frames on it."""

import ipaddress
from dataclasses import dataclass

from hosts import Failure, Host, wait_until

TCROCE, RXE, SIW, TCP = TRANSPORTS = ("tcroce", "Soft-RoCE", "SoftiWARP", "TCP")
LINK_TYPES = {TCROCE: "tcroce", RXE: "rxe", SIW: "siw"}
NOBODY = 200    # a shaped path has a neighbour whose address ends so, and who never answers
MODULES = {TCROCE: "tcroce", RXE: "rdma_rxe", SIW: "siw"}


@dataclass(frozen=True)
class Path:
    mtu: int = 9000
    netem: str = ""                     # both ways, half way along, on single frames
    bottleneck: tuple[str, ...] = ()    # qdiscs after that, towards the server
    server_qdisc: str = ""              # on the server's own interface
    client_qdisc: str = ""
    clients: int = 1                    # each with an interface and a device of its own
    ecn: bool = False                   # whether TCP asks for it
    nic: bool = False                   # through the model of a NIC, in place of veth
    uso: bool = False                   # which segments UDP
    ipv6: bool = False                  # on that model

    @property
    def shaped(self) -> bool:
        return bool(self.netem or self.server_qdisc or self.client_qdisc)


@dataclass(frozen=True)
class End:
    host: Host
    interface: str
    address: str
    device: str = ""
    gid_index: int = 0

    def with_device(self, transport: str, name: str) -> "End":
        """Add an RDMA device, unless the transport needs none."""
        if transport == TCP:
            return self
        self.host.script('''modprobe crc32-pclmul 2>/dev/null || true
                            [ -d "/sys/module/$1" ] || modprobe "$1"
                            rdma link add "$2" type "$3" netdev "$4"''',
                         MODULES[transport], name, LINK_TYPES[transport], self.interface)
        if transport == SIW:    # it has no GIDs for addresses
            return End(self.host, self.interface, self.address, name)
        try:
            wait_until(lambda: self._gid_indexes(name), f"{name} to get a GID for {self.address}")
        except Failure:
            self.host.run("rdma", "link", "del", name)
            raise
        return End(self.host, self.interface, self.address, name, self._gid_indexes(name)[0])

    def remove_device(self) -> None:
        if self.device:
            self.host.run("rdma", "link", "del", self.device)

    def _gid_indexes(self, device: str) -> list[int]:
        address = self.address if ":" in self.address else f"::ffff:{self.address}"
        gid = ipaddress.IPv6Address(address).packed.hex(":", 2)
        found = self.host.script('cd "/sys/class/infiniband/$1/ports/1/gids"\n'
                                 'grep -lsx "$2" $(seq 0 31) || true', device, gid)
        return [int(index) for index in found.split()]


@dataclass(frozen=True)
class Link:
    transport: str
    client: End
    server: End
    spent: str = ""     # a file with the time that a model of hardware has taken
    more_clients: tuple[End, ...] = ()
