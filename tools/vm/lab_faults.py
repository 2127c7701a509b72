# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The command "lab", which scripts call on any host. guest/lab-bin/lab sends its words here."""

import argparse
from argparse import Namespace
from itertools import combinations
from typing import NoReturn, Optional

import lab_units
from host import Error
from lab_host import Host
from lab_switch import Impairment, Port, Switch

USAGE = """\
usage: lab partition HOSTS HOSTS... [--one-way]   nothing passes between those; HOSTS may be a,b
       lab heal                                   end all partitions
       lab link HOST NIC down|up                  pull the cable, or plug it in
       lab link router path1|path2 down|up        with --routed: that path drops all it is given
       lab impair HOST [NIC] [--loss 5%] [--delay 2ms] [--rate 10mbit]    each way; alone, clears
       lab crash HOST | start HOST                cut its power; boot it again, with its disk
       lab pause HOST | resume HOST               freeze it; let it go on"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Error(f"{message}\n{USAGE}")


def _parse(words: list[str]) -> Namespace:
    parser = Parser(add_help=False)
    commands = parser.add_subparsers(dest="verb", required=True)
    add = {verb: commands.add_parser(verb, add_help=False).add_argument for verb in
           ("partition", "heal", "link", "impair", "crash", "start", "pause", "resume")}
    for verb in "link", "impair", "crash", "start", "pause", "resume":
        add[verb]("host", type=str.lower)
    add["partition"]("sides", nargs="+", type=str.lower)
    add["partition"]("--one-way", action="store_true")
    add["link"]("nic", type=str.lower)
    add["link"]("state", type=str.lower, choices=["down", "up"])
    add["impair"]("nic", nargs="?", type=str.lower)
    add["impair"]("--loss", type=lab_units.share, default=0)
    add["impair"]("--delay", type=lab_units.delay_s, default=0)
    add["impair"]("--rate", type=lab_units.bits_per_s, default=0)
    return parser.parse_args(words)


class Faults:
    def __init__(self, hosts: list[Host], switch: Switch) -> None:
        self._hosts = hosts
        self._switch = switch

    def _host(self, name: str) -> Host:
        for host in self._hosts:
            if host.name == name:
                return host
        raise Error(f"there is no host {name!r}. This lab has "
                    f"{', '.join(host.name for host in self._hosts)}; --hosts gives it more.")

    def _ports(self, host: str, nic: Optional[str]) -> list[Port]:
        ports = {f"eth{port.nic.rail}": port for port in self._host(host).ports
                 if not port.is_control}
        if nic and nic not in ports:
            raise Error(f"{host} has no NIC {nic!r}. It has {', '.join(ports)}; --nics gives more.")
        return [ports[nic]] if nic else list(ports.values())

    def _partition(self, args: Namespace) -> None:
        sides = [{self._host(name).number for name in side.split(",") if name}
                 for side in args.sides]
        if len(sides) < 2 or any(one & other for one, other in combinations(sides, 2)):
            raise Error("a partition needs at least two sides, with no host on both.")
        cuts = {(a, b) for one, other in combinations(sides, 2) for a in one for b in other}
        self._switch.partitions |= cuts if args.one_way else cuts | {(b, a) for a, b in cuts}

    def _link(self, args: Namespace) -> None:
        if args.host != "router":
            self._host(args.host).plug(self._ports(args.host, args.nic)[0], args.state == "up")
            return
        if not self._switch.ports[0].nic.routed or args.nic not in ("path1", "path2"):
            raise Error("the router has path1 and path2, in a lab that was started with --routed.")
        dead = self._switch.dead_paths
        (dead.add if args.state == "down" else dead.discard)(int(args.nic[-1]))

    def _impair(self, args: Namespace) -> None:
        for port in self._ports(args.host, args.nic):
            for other in self._switch.ports:
                for way in (port, other), (other, port):
                    self._switch.impairments[way] = Impairment(args.loss, args.delay, args.rate)

    def _power(self, host: Host, verb: str) -> None:
        """Asking for the state that a host is in already does nothing."""
        if host.number == 1 and verb in ("crash", "pause"):
            raise Error(f"host1 runs the command, so it cannot {verb}. Put that role on host2.")
        if host.state == "off" and verb in ("pause", "resume"):
            raise Error(f"{host.name} has crashed. Boot it with: lab start {host.name}")
        if host.state == "paused" and verb == "start":
            raise Error(f"{host.name} is paused. Let it go on with: lab resume {host.name}")
        if verb == "crash":
            host.cut_power()
        elif verb != "start":
            host.pause(verb == "pause")
        elif host.state == "off":
            host.start()

    def carry_out(self, words: list[str]) -> Optional[Host]:
        """Returns the host that has to be ready before the caller goes on, if any. Raises Error."""
        args = _parse(words)
        if args.verb == "heal":
            self._switch.partitions = set()
        elif args.verb in ("partition", "link", "impair"):
            getattr(self, f"_{args.verb}")(args)
        else:
            self._power(self._host(args.host), args.verb)
        return self._host(args.host) if args.verb == "start" else None
