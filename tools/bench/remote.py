# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A user's two hosts, reached by ssh."""

import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Iterator

from hosts import LOAD, Failure, Host
from links import Path
from rows import COST, COUNTED, HOSTS, PAIR, Row
from testbeds import TwoHosts


def suitable(rows: list[Row]) -> list[Row]:
    """The rows that need no change to the network, each run long enough for a wall clock."""
    def adapt(row: Row) -> Row:
        job, baseline = (job and replace(job, seconds=max(job.seconds, 2))
                         for job in (row.job, row.baseline))
        if row.machine == COUNTED and row.baseline is None:     # targets about instructions
            row = replace(row, times_rxe=None, bound=None if row.figure is COST else row.bound)
        return replace(row, machine=HOSTS, job=job, baseline=baseline,
                       title=row.title.removesuffix(", MTU 9000"))

    return [adapt(row) for row in rows if row.job.path == Path() and row.machine != PAIR]


def _reach(place: str, undo: ExitStack) -> tuple[Host, str]:
    destination, _, interface = place.rpartition(":")
    if not destination or not interface:
        raise Failure(f"'{place}' is not of the form [USER@]HOST:INTERFACE.")
    sockets = undo.enter_context(tempfile.TemporaryDirectory())
    host = Host(("ssh", "-oBatchMode=yes", "-oControlMaster=auto", "-oControlPersist=10",
                 f"-oControlPath={sockets}/master", "--", destination))
    if host.run("id", "-u").strip() != "0":
        raise Failure(f"{destination}: adding devices needs root. Log in as root@HOST.")

    load = host.run("mktemp", "/var/tmp/tcroce-load.XXXXXX").strip()
    undo.callback(host.run, "rm", "-f", load)
    if subprocess.run(host.argv("install", "/dev/stdin", load), input=LOAD.read_bytes()).returncode:
        raise Failure(f"{destination}: cannot copy the load generator to {load}.")
    return replace(host, load=load), interface


def kernel_releases(places: list[str]) -> str:
    with ExitStack() as undo:
        releases = [_reach(place, undo)[0].run("uname", "-r").strip() for place in places]
    return " and ".join(dict.fromkeys(releases))


@contextmanager
def testbed(client: str, server: str) -> Iterator[TwoHosts]:
    with ExitStack() as undo:
        yield TwoHosts(_reach(client, undo), _reach(server, undo))
