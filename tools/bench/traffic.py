# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Jobs that the load generator does."""

import json
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

from hosts import Failure, Process, last_line
from jobs import Job, Sample, fresh_port
from links import SIW, TCP, End, Link

Record = dict[str, Any]


@dataclass(frozen=True)
class Flow:
    op: str = "write"           # over the TCP transport, every op is a stream of that size
    size: int = 65536
    settings: str = ""          # for the load generator
    cpu: int | None = None
    realtime: bool = False
    batch: bool = False         # SCHED_BATCH: a task that wakes does not preempt the other
    sender: int = 0             # among the link's clients
    backwards: bool = False     # that one serves, and the link's server asks


def _device(end: End) -> list[str]:
    return [f"device={end.device}", f"gid={end.gid_index}"] if end.device else []


def _records(client: Process, server: Process) -> list[Record]:
    try:
        return [json.loads(line) for line in client.output().splitlines()]
    except Failure as failure:
        if "other side has gone" in str(failure):
            server.output()     # which says why, if it can
        raise


def run_flows(link: Link, flows: tuple[Flow, ...], timing: list[str]) -> list[list[Record]]:
    """Connect all the flows, and then start them together."""
    spent = [f"spent={link.spent}"] if link.spent else []
    with ExitStack() as running:
        pairs = []
        for flow in flows:
            a, b = (link.client, *link.more_clients)[flow.sender], link.server
            if flow.backwards:
                a, b = b, a
            port = fresh_port()
            server = running.enter_context(b.host.start(
                b.host.load, "serve", b.address, port, *_device(b), *spent,
                cpu=flow.cpu, realtime=flow.realtime, batch=flow.batch))
            b.host.await_listener(server, port)
            client = running.enter_context(a.host.start(
                a.host.load, "tcp" if link.transport == TCP else flow.op, b.address, port,
                *_device(a), "gated=1", f"size={flow.size}", *timing, *flow.settings.split(),
                *spent, f"cm={link.transport == SIW:d}",
                cpu=flow.cpu, realtime=flow.realtime, batch=flow.batch))
            client.await_ready()
            pairs.append((client, server))
        for client, _ in pairs:
            client.release()
        records = [_records(*pair) for pair in pairs]
    return records


@dataclass(frozen=True, kw_only=True)
class Timed(Job):
    warmup: float = 0.05

    def timing(self, samples: int) -> list[str]:
        return [f"warmup_ms={self.warmup * 1000:.0f}", f"interval_ms={self.seconds * 1000:.0f}",
                f"intervals={samples}"]


def _jain(rates: list[float]) -> float:
    return sum(rates) ** 2 / (len(rates) * sum(rate ** 2 for rate in rates) or 1)


@dataclass(frozen=True)
class Streams(Timed):
    flows: tuple[Flow, ...] = (Flow(),)
    beside: tuple[Flow, ...] = ()   # not counted

    def run(self, link: Link, samples: int) -> list[Sample]:
        per_flow = run_flows(link, self.flows + self.beside, self.timing(samples))[:len(self.flows)]
        return [self._sample(interval) for interval in zip(*per_flow)]

    def _sample(self, records: tuple[Record, ...]) -> Sample:
        rates = [r["bytes"] / (r["end_ns"] - r["start_ns"] - r["spent_ns"]) * 1e9 for r in records]
        total = sum(rates)
        return {
            "bytes_per_s": total,
            "ns": self.flows[0].size / total * 1e9,
            "fairness": _jain(rates),
            "least_bytes_per_s": min(rates),
            "start_ns": records[0]["start_ns"],
            "end_ns": records[0]["end_ns"],
        }


class TunedStreams(Streams):
    """TCP runs both with SCHED_BATCH and without, and its better figure counts."""

    def run(self, link: Link, samples: int) -> list[Sample]:
        runs = [super().run(link, samples)]
        if link.transport == TCP:
            flows = tuple(replace(flow, batch=True) for flow in self.flows)
            runs.append(Streams.run(replace(self, flows=flows), link, samples))
        return min(runs, key=lambda run: run[0]["ns"])


class BatchedStreams(Streams):
    batched = True


@dataclass(frozen=True)
class Herd(Timed):
    """QPs or connections with two messages each, whose data all goes towards the link's server."""

    op: str = "write"
    qps: int = 32

    def run(self, link: Link, samples: int) -> list[Sample]:
        senders = self.path.clients
        flows = tuple(Flow(self.op, 16384, f"herd=1 depth=2 qps={self.qps // senders}", sender=i,
                           backwards=self.op == "read" and link.transport != TCP)
                      for i in range(senders))
        records = [record for record, in run_flows(link, flows, self.timing(1))]
        rates = [share / self.seconds for record in records for share in record["shares"]]
        return [{"bytes_per_s": sum(rates), "fairness": _jain(rates),
                 "lost": sum(record["lost"] for record in records)}]


@dataclass(frozen=True)
class Members(Timed):
    """Herds that run side by side. The sample describes the first."""

    flows: tuple[Flow, ...] = ()

    def run(self, link: Link, samples: int) -> list[Sample]:
        record, = run_flows(link, self.flows, self.timing(1))[0]
        return [{"per_s": sum(record["shares"]) / self.flows[0].size / self.seconds,
                 "worst_ns": record["worst_ns"], "lost": record["lost"]}]


@dataclass(frozen=True)
class RoundTrips(Timed):
    probe: Flow = field(default_factory=Flow)
    beside: tuple[Flow, ...] = ()

    def run(self, link: Link, samples: int) -> list[Sample]:
        return run_flows(link, (*self.beside, self.probe), self.timing(1))[-1]


@dataclass(frozen=True)
class Objects(Job):
    qps: int = 1
    mrs: int = 1

    def run(self, link: Link, samples: int) -> list[Sample]:
        end = link.client
        out = end.host.run(end.host.load, "objects", *_device(end), f"qps={self.qps}",
                           f"mrs={self.mrs}", f"interval_ms={self.seconds * 1000:.0f}")
        return [json.loads(last_line(out))]
