# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The addresses of the lab's NICs. The NICs with the same index on all hosts form a rail."""

from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address

ROUTER_MAC = "52:54:00:77:ff:fe"


@dataclass(frozen=True)
class Nic:
    host: int       # from 1
    rail: int       # from 0
    routed: bool    # each host then has subnets of its own

    @property
    def _subnet(self) -> int:
        return self.host if self.routed else 0

    @property
    def address(self) -> IPv4Address:
        return IPv4Address(f"10.{77 + self.rail}.{self._subnet}.{self.host}")

    @property
    def address6(self) -> IPv6Address:
        return IPv6Address(f"fd77:{self.rail}:{self._subnet}::{self.host}")

    @property
    def name(self) -> str:
        """In /etc/hosts."""
        return f"host{self.host}" + f"-eth{self.rail}" * bool(self.rail)

    def order(self) -> str:
        """A line for set_up_nic in guest/lab-network.sh."""
        gid = self.address.packed.hex(":", 2)
        return (f"{self.rail} {self.address} {self.address6} ffff:{gid} {self.address6.exploded} "
                f"10.{77 + self.rail}.{self._subnet}.254 fd77:{self.rail}:{self._subnet}::fe")
