# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""--attach: a second shell on host1 of a running lab.

The lab listens on an abstract socket. It hands a caller of its own user the serial port on which
guest/lab-attach.sh runs the shell, and ends that shell when the caller has gone.
"""

import os
import re
import shlex
import shutil
import socket
import struct
import termios
import tty
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Lock, Thread
from typing import Optional

from channel import Channel
from host import Error


def _address(pid: int) -> str:
    return f"\0tcroce-lab/{os.getuid()}/{pid}"


def _is_ours(connection: socket.socket) -> bool:
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    return bool(struct.unpack("iII", credentials)[1] == os.getuid())


class Door:
    """The lab's side."""

    def __init__(self) -> None:
        self._orders, far_orders = socket.socketpair()
        self._session, far_session = socket.socketpair()
        self.ports = [far_orders, far_session]
        self._taken = Lock()

    def _serve(self, caller: socket.socket) -> None:
        with caller, suppress(OSError):
            if not _is_ours(caller) or not self._taken.acquire(timeout=1):
                return
            try:
                with suppress(BlockingIOError):     # the last words of the previous shell
                    while self._session.recv(1 << 16, socket.MSG_DONTWAIT):
                        pass
                socket.send_fds(caller, [b"."], [self._session.fileno()])
                while order := caller.recv(1 << 16):
                    self._orders.sendall(order)
            finally:
                self._orders.sendall(b"\0")
                self._taken.release()

    def open(self) -> None:
        def listen() -> None:
            while True:
                Thread(target=self._serve, args=[listener.accept()[0]], daemon=True).start()

        listener = socket.socket(socket.AF_UNIX)
        listener.bind(_address(os.getpid()))
        listener.listen()
        Thread(target=listen, daemon=True).start()


def _choose(wanted: Optional[int]) -> int:
    """If there are several labs, the one that was started in this directory."""
    sockets = Path("/proc/net/unix").read_text(errors="replace")
    pids = {int(pid) for pid in re.findall(rf" @tcroce-lab/{os.getuid()}/(\d+)$", sockets, re.M)}
    labs = {pid: os.path.realpath(f"/proc/{pid}/cwd") for pid in pids if wanted in (None, pid)}
    here = [pid for pid, directory in labs.items() if directory == os.getcwd()]
    if not labs:
        raise Error(f"no lab of yours is running{f' as process {wanted}' if wanted else ''}. "
                    "Start one, and wait until it has booted.")
    if len(here or labs) > 1:
        raise Error("several labs are running. Choose one:" + "".join(
            f"\n  tcroce-lab --attach={pid}    # in {labs[pid]}" for pid in here or labs))
    return next(iter(here or labs))


def attach(wanted: Optional[int], command: list[str]) -> int:
    """The caller's side. Without a terminal, the command gets no input."""
    if not command and not os.isatty(0):
        raise Error("a shell needs a terminal. Give a command: tcroce-lab --attach -- COMMAND")
    with socket.socket(socket.AF_UNIX) as lab, ExitStack() as undo:
        lab.connect(_address(_choose(wanted)))
        given = socket.recv_fds(lab, 1, 1)[1] if _is_ours(lab) else []
        if not given:
            raise Error("that lab has a second shell already. End it, or run tmux in it.")
        channel = Channel(open(1, "wb", closefd=False))
        channel.near = socket.socket(fileno=given[0])
        size = shutil.get_terminal_size()
        terminal = f"rows {size.lines} cols {size.columns}" if os.isatty(0) else ""
        if terminal:
            undo.callback(termios.tcsetattr, 0, termios.TCSADRAIN, termios.tcgetattr(0))
            tty.setraw(0)
        words = ["env", f"TERM={os.environ.get('TERM', 'dumb')}", *(command or ["bash"])]
        lab.sendall(os.fsencode(shlex.join([channel.mark, terminal, shlex.join(words)]) + "\0"))
        status = channel.relay(None, bool(terminal))
    if status is None:
        raise Error("the lab has ended.")
    return status
