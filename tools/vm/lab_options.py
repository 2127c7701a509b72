# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The command line of tcroce-lab."""

import argparse
import re
from pathlib import Path
from typing import Callable, NoReturn

import kernels
from qemu import FAILED

MAX_HOSTS = 16
# Over these the guest has the product, or file systems of its own.
NOT_SHARED = ("/usr/lib/tcroce", "/usr/lib/modules", "/usr/sbin", "/etc/libibverbs.d", "/proc",
              "/sys", "/dev/infiniband", "/run/lab")

DESCRIPTION = """\
Run a command, or a shell, in a throwaway VM that has RDMA ready. It runs as you, in this directory,
with your environment and programs. What it writes elsewhere is lost, and it reaches no network.
TCROCE_DEVICE, TCROCE_ADDRESS and TCROCE_GID_INDEX name the device."""
EPILOG = """\
The exit status is the command's; or 121 if something that it wrote did not reach the host, 122 if a
kernel complained, 123 after a fault of the emulator, 124 after the timeout, and 125 if the VM did
not start. See tcroce-lab(1)."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Status 2 could be the command's."""
        self.exit(FAILED, f"tcroce-lab: {message}\nSee: tcroce-lab --help\n")


def _whole(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch("[0-9]+", text.strip()) or not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"give a number from {low} to {high}, not {text!r}")
        return int(text)
    return parse


def _quantity(units: dict[str, float], example: str, most: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        found = re.fullmatch(r"(\d*\.?\d+) *(\S*)", text.strip().lower())
        if not found or found[2] not in units or float(found[1]) * units[found[2]] > most:
            raise argparse.ArgumentTypeError(f"give {example}, not {text!r}")
        return float(found[1]) * units[found[2]]
    return parse


_seconds = _quantity({"": 1, "s": 1, "m": 60, "min": 60, "h": 3600},
                     "a time such as 90 or 10m", 1e7)
_delay_us = _quantity({"us": 1, "µs": 1, "ms": 1e3, "s": 1e6},
                      "up to 10s with its unit, such as 1ms", 1e7)
_percent = _quantity({"%": 1}, "up to 100% with the sign, such as 1%", 100)
_bits_per_s = _quantity({f"{prefix}{unit}": scale for unit in ("bit", "bit/s")
                         for prefix, scale in (("k", 1e3), ("m", 1e6), ("g", 1e9))},
                        "up to 100gbit with its unit, such as 100mbit", 1e11)


def _directory(text: str) -> Path:
    path = Path(text).resolve()
    if not path.is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not a directory")
    if bytes(path).decode(errors="ignore").encode() != bytes(path):
        raise argparse.ArgumentTypeError(f"virtiofsd cannot share {str(path)!r}, because that is "
                                         "not valid UTF-8. Rename the directory")
    if any(Path(kept).is_relative_to(path) for kept in NOT_SHARED):
        raise argparse.ArgumentTypeError(f"sharing {path} would hide the VM's own files. Work in "
                                         "a directory below it")
    return path


def parse() -> argparse.Namespace:
    parser = Parser(prog="tcroce-lab", usage="%(prog)s [OPTION]... [-- COMMAND...]",
                    description=DESCRIPTION, epilog=EPILOG, allow_abbrev=False)
    add = parser.add_argument
    add("--hosts", type=_whole(1, MAX_HOSTS), default=1, metavar="N",
        help="VMs on one link, named host1 and on; 'on-host NAME COMMAND' reaches them (1)")
    add("--mtu", type=_whole(1280, 9000), default=1500, metavar="BYTES", help="of the link (1500)")
    add("--delay", type=_delay_us, metavar="TIME", help="each way between hosts, such as 1ms")
    add("--loss", type=_percent, metavar="PERCENT", help="each way, such as 1%%")
    add("--rate", type=_bits_per_s, metavar="RATE", help="of each host, such as 100mbit")
    add("--capture", type=Path, metavar="FILE", help="write the link's frames there, for Wireshark")
    add("--strict", action="store_true", help="make devices as unforgiving as a NIC")
    add("--soft-roce", action="store_true", help="use the kernel's rdma_rxe instead, to compare")
    add("--kernel", default=kernels.DEFAULT, metavar="NAME",
        help=f"{kernels.HELP} ({kernels.DEFAULT})")
    add("--cpus", type=_whole(1, 64), default=2, metavar="N", help="of each host (2)")
    add("--memory", type=_whole(512, 1 << 20), default=2048, metavar="MIB",
        help="of each host (2048)")
    add("--share", type=_directory, action="append", default=[], metavar="DIR",
        help="keep what is written there too; may be repeated")
    add("--timeout", type=_seconds, metavar="TIME", help="stop the command after this long")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    args = parser.parse_args()

    args.command = args.command[args.command[:1] == ["--"]:]
    if args.hosts == 1 and (args.delay or args.loss or args.rate):
        parser.error("what a host sends to itself does not cross the link. Add --hosts 2, or use "
                     "'tcroce fault' in the command.")
    if args.strict and args.soft_roce:
        parser.error("Soft-RoCE has no strict mode. Leave one of the two options out.")
    try:
        args.directory = _directory(".")
    except argparse.ArgumentTypeError as error:
        parser.error(str(error))
    return args
