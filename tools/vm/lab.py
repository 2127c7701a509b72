# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""tcroce-lab: check the host, prepare what the lab needs, and run it.

guest/lab is the other half. A run keeps nothing on disk, so a killed lab leaves nothing behind.
"""

import os
import platform
import re
import signal
import socket
import subprocess
import sys
import tempfile
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import Optional

import accel
import emulator
import kernels
import lab_attach
import lab_cluster
import lab_keep
import lab_options
import lab_streams
import lab_verdict
import stage
import virtiofs
from host import PREFIX, TOP, Error, say
from lab_run import Run
from lab_streams import Streams
from machine import Kernel
from qemu import FAILED

OURS = re.compile(r"HOME|XDG_CACHE_HOME|DEBIAN_MIRROR|\w+_proxy|\w+_PROXY")


def _take_environment() -> list[str]:
    """Return the caller's. Its compilers and flags are for the command, not for our own build."""
    theirs = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    path = os.environ.get("PATH", "")
    for name in [name for name in os.environ if not OURS.fullmatch(name)]:
        del os.environ[name]
    os.environ["PATH"] = f"/usr/sbin:/usr/bin:/sbin:/bin:{path}".rstrip(":")
    return [setting for setting in theirs if "=" in setting[1:]]


def _require_known_host() -> None:
    """The guests run the host's own programs, and their scripts expect Debian's."""
    if platform.machine() not in ("x86_64", "aarch64"):
        raise Error(f"this machine is {platform.machine()}, and the lab needs x86-64 or arm64.")
    release = Path(os.environ.get("OS_RELEASE", "/etc/os-release"))
    if not (release.exists() and re.search(r"^ID(_LIKE)?=.*\bdebian\b", release.read_text(), re.M)):
        raise Error("this system is neither Debian nor Ubuntu. Run the lab in a container: build "
                    "tools/Containerfile with podman or Docker, as docs/howto/lab.md shows.")


def _try_options(args: Namespace, kernel: Kernel) -> None:
    """So that a mistake in one gets its own message, and not that of a failed boot."""
    if args.numa > 1 and kernel.arch.qemu != "qemu-system-x86_64":
        raise Error("--numa works only on x86-64. Leave it out.")
    for _, port in args.forward:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            raise Error(f"cannot forward port {port}: {os.strerror(error.errno or 0)}.") from error
    if args.strict and not kernel.arch.foreign:
        tried = subprocess.run([stage.directory(kernel) / "usr/sbin/tcroce", "check",
                                *lab_options.for_check(args), "true"], capture_output=True)
        if tried.returncode:
            said = os.fsdecode(tried.stderr).removeprefix("tcroce: ")
            raise Error(said.partition("\nusage:")[0].strip())


def _prepare(args: Namespace) -> Kernel:
    jobs = ["fetch", "lab"] + ([] if PREFIX else ["build"])
    if subprocess.run([TOP / "tools/deps", "--check", *jobs]).returncode:
        raise Error("It needs the programs above.")
    kernel = kernels.find(args.kernel)
    stage.build(kernel, [], "install")
    virtiofs.prepare()
    if reason := accel.why_no_kvm(kernel):
        emulator.with_good_cmpxchg16b(kernel.arch)
        say(f"tcroce-lab: emulating, which is several times slower than KVM. {reason}")
    return kernel


def _run(args: Namespace, kernel: Kernel, environment: list[str]) -> Optional[int]:
    """None if the emulator spoilt the boot, which is then worth another try."""
    streams, door, switch = Streams(), lab_attach.Door(), lab_cluster.network(args)
    with ExitStack() as undo:
        gdb = Path(undo.enter_context(tempfile.TemporaryDirectory()), "gdb") if args.gdb else None
        hosts = lab_cluster.hosts(args, kernel, switch, environment, streams, door, gdb)
        run = Run(hosts, switch, streams, args.timeout)
        run.timeline.add(f"the lab began, with --seed {args.seed}")
        if args.keep:
            lab_keep.clear(args.keep)
            undo.callback(lab_keep.save, args.keep, hosts, run.timeline)
        for host in hosts:
            undo.callback(host.cut_power)
        if gdb:
            say("tcroce-lab: host1 waits for a debugger. Run:\n"
                f"  gdb {kernel.kdir}/vmlinux -ex 'target remote {gdb}'")
        if not run.boot(patient=args.gdb):
            if any(host.boots[-1].met_emulator_fault() for host in hosts):
                return None
            for host in hosts:
                host.boots[-1].show_logs()
            raise Error("the VM did not start, for the reason above. The command has not run.")
        door.open()
        run.execute()
        unfinished = [host for host in run.live_hosts if not host.reported("finished")]
    return lab_verdict.conclude(run, unfinished, lab_cluster.home())


def _lab(args: Namespace) -> int:
    _require_known_host()
    environment = _take_environment()
    kernel = _prepare(args)
    if args.prepare:
        return 0
    _try_options(args, kernel)
    for _ in range(3):
        if (status := _run(args, kernel, environment)) is None:
            continue
        if status and status != 128 + signal.SIGPIPE and args.command:
            say(f"tcroce-lab: to repeat this run's random choices, add --seed {args.seed}")
        return status
    raise Error("the emulator spoilt three boots. Use --cpus 1.")


def main() -> int:
    lab_streams.occupy_closed_descriptors()
    args = lab_options.parse()
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        return _lab(args) if args.attach is None else lab_attach.attach(args.attach or None,
                                                                        args.command)
    except (Error, OSError, subprocess.CalledProcessError) as error:
        say(f"tcroce-lab: {error}")
        return FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
