# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Commands on this machine, in the second guest, or behind ssh."""

import shlex
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterator

TOP = Path(__file__).resolve().parents[2]
LOAD = TOP / "build/bench/load"


class Failure(Exception):
    """A command that did not do its part. The text is its last word on why."""


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2].strip()


class Process:
    def __init__(self, argv: list[str], name: str) -> None:
        self.name = name
        self.popen = subprocess.Popen(argv, text=True, stdin=subprocess.PIPE,
                                      stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def output(self) -> str:
        """End its input and wait for it, which must succeed."""
        out, errors = self.popen.communicate()
        if self.popen.returncode:
            why = last_line(errors) or last_line(out) or f"exit status {self.popen.returncode}"
            raise Failure(why if why.startswith(self.name) else f"{self.name}: {why}")
        return out

    def await_ready(self) -> None:
        """Wait for the line that a gated load generator prints before it starts."""
        assert self.popen.stdout
        if not self.popen.stdout.readline():
            self.output()

    def release(self) -> None:
        assert self.popen.stdin
        self.popen.stdin.close()
        self.popen.stdin = None


@dataclass(frozen=True)
class Host:
    shell: tuple[str, ...] = ()     # takes a command line as one more argument
    load: str = str(LOAD)           # where the load generator is

    def argv(self, *words: object) -> list[str]:
        argv = [str(word) for word in words]
        return [*self.shell, shlex.join(argv)] if self.shell else argv

    @contextmanager
    def start(self, *words: object, cpu: int | None = None, realtime: bool = False,
              batch: bool = False) -> Iterator[Process]:
        prefix = [] if cpu is None else ["taskset", "-c", str(cpu)]
        if realtime:
            prefix += ["chrt", "-f", "1"]
        elif batch:
            prefix += ["chrt", "--batch", "0"]
        if self.shell:
            prefix += ["timeout", "900"]    # the command may outlive the connection
        process = Process(self.argv(*prefix, *words), Path(str(words[0])).name)
        try:
            yield process
        finally:
            if process.popen.poll() is None:
                process.popen.kill()
                process.popen.communicate()

    def run(self, *words: object) -> str:
        with self.start(*words) as process:
            return process.output()

    def script(self, text: str, *arguments: object) -> str:
        return self.run("sh", "-ec", text, "sh", *arguments)

    def await_listener(self, server: Process, port: int) -> None:
        def listening() -> bool:
            if server.popen.poll() is not None:
                raise Failure(server.output() or f"{server.name} ended early")
            return bool(self.run("ss", "-Hltn", f"sport = {port}"))
        wait_until(listening, f"{server.name} to listen")


def wait_until(condition: Callable[[], object], what: str) -> None:
    """Counts tries, not time: a guest that counts instructions skips time when it idles."""
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    raise Failure(f"gave up waiting for {what}")
