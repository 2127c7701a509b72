# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Jobs that qperf and perftest do. Where those have no TCP test, the load generator stands in."""

import re
from dataclasses import dataclass

from hosts import Failure
from jobs import Job, Sample, fresh_port
from links import TCP, End, Link
from traffic import Flow, RoundTrips, Streams

SIZE = 64


@dataclass(frozen=True)
class SleepingLatency(Job):
    def run(self, link: Link, samples: int) -> list[Sample]:
        a, b, port = link.client, link.server, fresh_port()
        test = ["tcp_lat"] if link.transport == TCP else ["-cm1", "-cp", "0", "rc_lat"]
        with b.host.start("qperf", "-lp", port) as server:
            b.host.await_listener(server, port)
            # The server names its rdma_cm port just before it listens there. A client that
            # preempted it at that point would be rejected, and a batch task does not preempt.
            out = a.host.run("chrt", "--batch", 0, "qperf", b.address, "-lp", port, "-uu", "-e", 6,
                             "-m", SIZE, "-t", max(round(self.seconds), 1), "-to", 120, *test,
                             "quit")
        if match := re.search(r"latency\s*=\s*([\d.]+) ns", out):
            return [{"ns": float(match[1])}]
        raise Failure("qperf printed no latency")


def _perftest(link: Link, tool: str, *options: object) -> list[float]:
    """The figures in the tool's line of results."""
    def command(end: End) -> list[object]:
        return [tool, "-F", "-d", end.device, "-x", end.gid_index, "-p", port, "-s", SIZE, *options]

    a, b, port = link.client, link.server, fresh_port()
    with b.host.start(*command(b)) as server:
        b.host.await_listener(server, port)
        out = a.host.run(*command(a), b.address)
        server.output()
    if match := re.search(rf"^ *{SIZE}\s[\d.\s]+$", out, re.MULTILINE):
        return [float(word) for word in match[0].split()]
    raise Failure(f"{tool} printed no result")


@dataclass(frozen=True)
class PollingLatency(Job):
    """One way, which is half a round trip."""

    def run(self, link: Link, samples: int) -> list[Sample]:
        if link.transport == TCP:
            echo = RoundTrips(Flow(size=SIZE, settings="echo=1 poll=1"), seconds=self.seconds)
            return [{name: ns / 2 for name, ns in echo.run(link, 1)[0].items()}]
        figures = _perftest(link, "ib_send_lat", "-n", round(2000 * self.seconds))
        return [{"median_ns": figures[4] * 1000, "p99_ns": figures[7] * 1000}]


@dataclass(frozen=True)
class MessageRate(Job):
    per_post: int = 1

    def run(self, link: Link, samples: int) -> list[Sample]:
        if link.transport == TCP:
            stream = Streams((Flow(size=SIZE),), seconds=self.seconds)
            rate = stream.run(link, 1)[0]["bytes_per_s"] / SIZE
        else:
            rate = _perftest(link, "ib_write_bw", "-n", 32 * round(1000 * self.seconds), "-Q", 32,
                             "-l", self.per_post, "--noPeak")[4] * 1e6
        return [{"per_s": rate, "ns": 1e9 / rate}]
