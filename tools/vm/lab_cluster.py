# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Put the lab's hosts and their network together, and write each host's orders for guest/lab."""

import os
import re
import shlex
import shutil
from argparse import Namespace
from pathlib import Path
from typing import Optional

import lab_hardware
import lab_options
import stage
from host import CACHE, TOP
from lab_addresses import ROUTER_MAC, Nic
from lab_attach import Door
from lab_capture import Capture
from lab_host import Host
from lab_streams import Streams
from lab_switch import Impairment, Port, Switch
from machine import Kernel, Machine
from qemu import Guest, Link
from virtiofs import Share


def home() -> Path:
    return Path(os.path.expanduser("~")).resolve()


def network(args: Namespace) -> Switch:
    """With several hosts, each has one more NIC, for on-host."""
    ports = [Port(Nic(host, rail, args.routed), rail == args.nics)
             for host in range(1, args.hosts + 1) for rail in range(args.nics + (args.hosts > 1))]
    return Switch(ports, Impairment(args.loss, args.delay, args.rate), args.seed,
                  Capture(args.capture.resolve()) if args.capture else None)


def _orders(args: Namespace, guest: Guest, switch: Switch, environment: list[str],
            streams: Streams) -> dict[str, str]:
    size = shutil.get_terminal_size()
    nics = [port.nic for port in switch.ports if not port.is_control]
    return {
        "first": "lab",
        "top": str(TOP),
        "cache": str(CACHE),
        "shares": shlex.join(str(share.path) for share in guest.shares),
        "home": str(home()),
        "number": str(guest.number),
        "hosts": str(args.hosts),
        "host_table": "\n".join(f"{nic.address} {nic.name}" for nic in nics),
        "nic_count": str(args.nics),
        "nics": "\n".join(nic.order() for nic in nics if nic.host == guest.number),
        "router": ROUTER_MAC if args.routed else "",
        "forward": " ".join(f"host{host}:{port}" for host, port in args.forward),
        "mtu": str(args.mtu),
        "disk": "yes" if args.disk else "",
        "headers": str(guest.machine.kernel.kdir),
        "capture": "yes" if args.capture else "",
        "driver": "rxe" if args.soft_roce else "tcroce",
        "strict": str(int(args.strict)),
        "check_options": shlex.join(lab_options.for_check(args)),
        "keep": "yes" if args.keep else "",
        "memlock_kib": "" if args.memlock is None else str(int(args.memlock) // 1024),
        "provider": stage.PROVIDER,
        "uid": str(os.getuid()),
        "gid": str(os.getgid()),
        "groups": ",".join(map(str, os.getgroups() or [os.getgid()])),
        "umask": re.findall(r"Umask:\s*(\d+)", Path("/proc/self/status").read_text())[0],
        "directory": str(args.directory),
        "environment": shlex.join(environment),
        "command": shlex.join(args.command or ["bash"]),
        "terminal": f"rows {size.lines} cols {size.columns}" if guest.terminal else "",
        "timeout": f"{args.timeout:f}" if args.timeout else "",
        "output_mark": streams.output.mark,
        "errors_mark": streams.errors.mark,
    }


def hosts(args: Namespace, kernel: Kernel, switch: Switch, environment: list[str], streams: Streams,
          door: Door, gdb_socket: Optional[Path]) -> list[Host]:
    """The first has the command, and all that leads out of the lab."""
    append = " ".join(["nokaslr"] * args.gdb + args.append)
    machine = Machine(kernel, args.cpus, args.memory // args.numa * args.numa, append, False,
                      needs_x86_64_v2=True, nodes=args.numa)
    directories = sorted({args.directory, *args.share})

    def host(number: int) -> Host:
        first = number == 1
        options = lab_hardware.forwarding(args) * first + lab_hardware.numa_buses(args)
        options += lab_hardware.debugger(gdb_socket) if gdb_socket and first else []
        guest = Guest(f"host{number}", number, machine, None,
                      [Link(port.far, lab_hardware.nic_bus(args, port.nic.rail))
                       for port in switch.ports if port.nic.host == number],
                      [*streams.ports, *door.ports] if first else [],
                      first and not args.command and os.isatty(0),
                      tuple(Share(path, exclusive=args.hosts == 1) for path in directories),
                      tuple(options))
        return Host(guest, _orders(args, guest, switch, environment, streams), switch,
                    lab_hardware.disks(args))

    return [host(number) for number in range(1, args.hosts + 1)]
