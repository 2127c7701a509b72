# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The command line of tcroce-lab."""

import argparse
import random
import re
from pathlib import Path
from typing import NoReturn

import kernels
from lab_units import bits_per_s, delay_s, seconds, share, size_bytes, whole
from qemu import FAILED

MAX_HOSTS = 16
MAX_NICS = 8
MAX_FORWARDS = 16
FOR_CHECK = ("like", "hca", "vendor", "suppress")
# Over these the guest has the product, or file systems of its own.
NOT_SHARED = ("/usr/lib/tcroce", "/usr/lib/modules", "/usr/sbin", "/etc/libibverbs.d", "/proc",
              "/sys", "/dev/infiniband", "/run/lab")

DESCRIPTION = """\
Run a command, or a shell, in a throwaway VM that has RDMA ready. It runs as you, in this directory,
with your environment and programs. What it writes elsewhere is lost, and it reaches no network.
TCROCE_DEVICE, TCROCE_ADDRESS and TCROCE_GID_INDEX name the device. Inside, "lab help" lists the
failures that the command can bring about."""
EPILOG = """\
The exit status is the command's; or 121 if --strict found an error or something that the command
wrote did not reach the host, 122 if a kernel complained, 123 after a fault of the emulator, 124
after the timeout, and 125 if the VM did not start. See tcroce-lab(1)."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Status 2 could be the command's."""
        self.exit(FAILED, f"tcroce-lab: {message}\nSee: tcroce-lab --help\n")


def _forward(text: str) -> tuple[int, int]:
    """The number of the host, and the port."""
    found = re.fullmatch(r"(?:host(\d+):)?(\d+)", text.strip().lower())
    if not found:
        raise argparse.ArgumentTypeError(f"give a TCP port, as in 8080 or host2:8080, not {text!r}")
    return int(found[1] or 1), whole(1, 65535)(found[2])


def _file_or_name(text: str) -> str:
    return str(Path(text).resolve()) if Path(text).is_file() else text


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


def _parser() -> Parser:
    parser = Parser(prog="tcroce-lab", usage="%(prog)s [OPTION]... [-- COMMAND...]",
                    description=DESCRIPTION, epilog=EPILOG, allow_abbrev=False)

    add = parser.add_argument_group("the hosts").add_argument
    add("--hosts", type=whole(1, MAX_HOSTS), default=1, metavar="N",
        help="VMs, named host1 and on; 'on-host NAME COMMAND' reaches them (1)")
    add("--cpus", type=whole(1, 64), metavar="N", help="of each host (2, or one for each node)")
    add("--memory", type=whole(512, 1 << 20), default=2048, metavar="MIB",
        help="of each host (2048)")
    add("--nics", type=whole(1, MAX_NICS), default=1, metavar="N",
        help="of each host, each with a device and a subnet (1)")
    add("--numa", type=whole(1, 8), default=1, metavar="N", help="nodes for CPUs and NICs (1)")
    add("--disk", type=size_bytes, metavar="SIZE", help="an empty disk for each host, such as 10G")
    add("--memlock", type=size_bytes, metavar="SIZE", help="a 'ulimit -l' that counts, such as 8M")
    add("--soft-roce", action="store_true", help="use the kernel's rdma_rxe instead, to compare")

    add = parser.add_argument_group("the network").add_argument
    add("--routed", action="store_true", help="a subnet for each host, and a router with two paths")
    add("--mtu", type=whole(1280, 9000), default=1500, metavar="BYTES", help="of the links (1500)")
    add("--delay", type=delay_s, default=0, metavar="TIME", help="each way, such as 1ms")
    add("--loss", type=share, default=0, metavar="PERCENT", help="each way, such as 1%%")
    add("--rate", type=bits_per_s, default=0, metavar="RATE", help="of each NIC, such as 100mbit")
    add("--seed", type=whole(0, 2 ** 32 - 1), default=random.getrandbits(32), metavar="N",
        help="repeat a run's losses, and the choices of --strict")
    add("--capture", type=Path, metavar="FILE", help="write the frames there, for Wireshark")
    add("--forward", type=_forward, action="append", default=[], metavar="[HOST:]PORT",
        help="reach that TCP port of the lab at 127.0.0.1; may be repeated")

    add = parser.add_argument_group("checking, as by 'tcroce check'").add_argument
    add("--strict", action="store_true", help="check all that the command runs, on every host")
    add("--like", type=_file_or_name, metavar="NAME|FILE", help="with the limits of that NIC")
    add("--hca", metavar="NAME", help="which device of that file")
    add("--vendor", metavar="ID|like", help="with that vendor id")
    add("--suppress", type=_file_or_name, metavar="FILE", help="leaving out these findings")

    add = parser.add_argument_group("the kernel").add_argument
    add("--kernel", default=kernels.DEFAULT, metavar="NAME",
        help=f"{kernels.HELP} ({kernels.DEFAULT})")
    add("--append", action="append", default=[], metavar="ARGUMENTS", help="for the kernel")
    add("--gdb", action="store_true", help="host1 waits for a debugger before it boots")

    add = parser.add_argument_group("the run").add_argument
    add("--share", type=_directory, action="append", default=[], metavar="DIR",
        help="keep what is written there too; may be repeated")
    add("--timeout", type=seconds, metavar="TIME", help="stop the command after this long")
    add("--keep", type=Path, metavar="DIR", help="save console logs, findings and a timeline")
    add("--attach", type=whole(1, 1 << 22), nargs="?", const=0, metavar="PID",
        help="open a second shell, or run the command, in a lab that is running")
    add("--prepare", action="store_true", help="only fetch and build, for an image or a CI cache")
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def for_check(args: argparse.Namespace) -> list[str]:
    return [f"--{name}={getattr(args, name)}" for name in ("seed", *FOR_CHECK)
            if getattr(args, name) is not None]


def parse() -> argparse.Namespace:
    parser = _parser()
    args = parser.parse_args()

    args.command = args.command[args.command[:1] == ["--"]:]
    args.cpus = args.cpus or max(2, args.numa)
    args.strict |= any(getattr(args, name) for name in FOR_CHECK)
    if args.hosts == 1 and (args.delay or args.loss or args.rate):
        parser.error("what a host sends to itself does not cross the link. Add --hosts 2, or use "
                     "'tcroce fault' in the command.")
    if args.strict and args.soft_roce:
        parser.error("Soft-RoCE has no strict mode. Leave one of the two options out.")
    if args.cpus < args.numa:
        parser.error(f"each node needs a CPU. Give --cpus {args.numa}, or more.")
    if len(args.forward) > MAX_FORWARDS or any(not 1 <= n <= args.hosts for n, _ in args.forward):
        parser.error(f"--forward takes up to {MAX_FORWARDS} ports, of host1 to host{args.hosts}.")
    try:
        args.directory = _directory(".") if args.attach is None and not args.prepare else None
    except argparse.ArgumentTypeError as error:
        parser.error(str(error))
    return args
