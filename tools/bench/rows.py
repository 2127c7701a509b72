# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Every row of the benchmark, with its target."""

import itertools
from dataclasses import dataclass, replace

from jobs import Job
from links import NOBODY, RXE, TCP, TCROCE, TRANSPORTS, Path
from nvme import NvmeOverFabrics
from standard import MessageRate, PollingLatency, SleepingLatency
from traffic import BatchedStreams, Flow, Herd, Members, Objects, RoundTrips, Streams, TunedStreams

COUNTED, TIMED, PAIR, HOSTS = "counted", "timed", "pair", "hosts"
MACHINES = {
    COUNTED: "One guest with one CPU, whose clock advances a nanosecond per instruction",
    TIMED: "One guest with two CPUs, by wall clock",
    PAIR: "Two guests with one CPU each on virtio-net, by wall clock",
    HOSTS: "Two hosts, by wall clock",
}


@dataclass(frozen=True)
class Figure:
    """Which number of a sample a row shows, and how."""

    key: str
    unit: str
    scale: float = 1
    lower_is_better: bool = False


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    machine: str
    job: Job
    figure: Figure
    baseline: Job | None = None     # show the figure as a multiple of this job's
    times_rxe: float | None = None  # the target, as an advantage over Soft-RoCE
    bound: float | None = None      # or as the worst value allowed
    transports: tuple[str, ...] = (TCROCE, RXE, TCP)

    @property
    def jobs(self) -> list[Job]:
        return [self.baseline, self.job] if self.baseline else [self.job]


KIB, MIB = 1 << 10, 1 << 20
RDMA = TCROCE, RXE
ETHERNET = Path(mtu=1500)

# On the counting machine, ns is shown as instructions.
COST = Figure("ns", "ns", lower_is_better=True)
RATE = Figure("bytes_per_s", "MB/s", 1e-6)
PER_SECOND = Figure("per_s", "per s")
SHARE = Figure("bytes_per_s", "ratio")


def _microseconds(key: str) -> Figure:
    return Figure(key, "us", 1e-3, lower_is_better=True)


def _counted(op: str = "write", size: int = 64 * KIB, settings: str = "") -> Streams:
    return TunedStreams((Flow(op, size, settings),), seconds=0.1, warmup=0.02)


SMALL = replace(_counted(size=64), seconds=0.03)
# Each QP has to send 256 packets before it tries full frames.
SMALL_16 = replace(_counted(size=64, settings="qps=16"), seconds=0.03, warmup=0.2)


def _nics() -> list[Row]:
    def row(name: str, title: str, job: Streams, path: Path, bound: float) -> Row:
        # The others have no use for UDP segmentation, so they run in one row of a pair.
        return Row(f"nic-{name}{'-uso' * path.uso}", f"{title}{', USO' * path.uso}", COUNTED,
                   replace(job, path=path), COST, bound=bound,
                   transports=(TCROCE,) if path.uso and job.flows[0].size > 4 * KIB else TRANSPORTS)

    bounds = {(1500, False): 255e3, (1500, True): 197e3, (9000, False): 114e3, (9000, True): 104e3}
    works = [("write", "WRITE", "write", False, 1.0), ("send", "SEND", "send", False, 1.1),
             ("read", "READ", "read", False, 1.1), ("ipv6", "WRITE, IPv6", "write", True, 1.1)]
    segmenting = Path(1500, nic=True, uso=True)
    return [
        *(row(f"{name}-{mtu}", f"64 KiB {title}, MTU {mtu}", _counted(op),
              Path(mtu, nic=True, uso=uso, ipv6=ipv6), round(bound * slack))
          for (mtu, uso), bound in bounds.items() for name, title, op, ipv6, slack in works),
        row("4k", "4 KiB WRITE, MTU 1500", _counted(size=4 * KIB), segmenting, 23000),
        row("small", "64 B WRITE, streaming", SMALL, segmenting, 5000),
        replace(row("small-16", "64 B WRITE, over 16 QPs", SMALL_16, segmenting, 12000),
                transports=RDMA),
    ]


def _speed() -> list[Row]:
    write = _counted()
    latency = PollingLatency()
    timed = Streams(warmup=0.3)
    timed_1500 = replace(timed, path=ETHERNET)
    return [
        Row("write", "64 KiB WRITE, MTU 9000", COUNTED, write, COST, bound=75000),
        Row("send", "64 KiB SEND, MTU 9000", COUNTED, _counted("send"), COST, times_rxe=2.5),
        Row("read", "64 KiB READ, MTU 9000", COUNTED, _counted("read"), COST, times_rxe=2.2),
        Row("write-1500", "64 KiB WRITE, MTU 1500", COUNTED, replace(write, path=ETHERNET), COST,
            bound=100000),
        Row("write-small", "64 B WRITE, streaming", COUNTED, SMALL, COST, bound=4000),
        Row("write-small-16", "64 B WRITE, over 16 QPs", COUNTED, SMALL_16, COST, bound=11000,
            transports=RDMA),
        Row("write-small-qps", "64 B WRITE, over 10,000 QPs", COUNTED,
            BatchedStreams((Flow(size=64, settings="qps=10000"),), seconds=0.1, warmup=0.8), COST,
            bound=12000, transports=RDMA),
        Row("latency", "64 B latency, sleeping", COUNTED, SleepingLatency(), COST, bound=20000),
        Row("nvme", "NVMe-oF 4 KiB random read", COUNTED, NvmeOverFabrics(seconds=0.5), COST,
            bound=46000),
        Row("odp", "64 KiB WRITE, resident ODP over pinned", COUNTED, _counted(settings="odp=1"),
            SHARE, write, bound=0.85, transports=(TCROCE,)),
        Row("wall-write", "64 KiB WRITE, MTU 9000", TIMED, timed, RATE),
        Row("wall-write-1500", "64 KiB WRITE, MTU 1500", TIMED, timed_1500, RATE),
        Row("wall-latency", "64 B latency, polling, median", TIMED, latency,
            _microseconds("median_ns"), times_rxe=1.5),
        Row("wall-latency-p99", "64 B latency, polling, 99th percentile", TIMED, latency,
            _microseconds("p99_ns"), times_rxe=1.5),
        Row("wall-rate", "64 B WRITEs, posted singly", TIMED, MessageRate(seconds=0.5), PER_SECOND,
            times_rxe=1.5),
        Row("wall-rate-lists", "64 B WRITEs, in lists of 32", TIMED, MessageRate(32), PER_SECOND,
            times_rxe=4, transports=RDMA),
        Row("nvme-read", "NVMe-oF 4 KiB random read", TIMED, NvmeOverFabrics(), PER_SECOND,
            times_rxe=1.3),
        Row("nvme-read-single", "The same, one at a time", TIMED, NvmeOverFabrics(depth=1),
            PER_SECOND, times_rxe=1),
        Row("nvme-write", "NVMe-oF 1 MiB write", TIMED, NvmeOverFabrics("write", "1m", 4), RATE,
            times_rxe=2),
        Row("guests", "64 KiB WRITE, MTU 1500", PAIR, replace(timed_1500, seconds=2), RATE,
            times_rxe=2.3),
    ]


def _scale() -> list[Row]:
    def pinned(streams: int) -> Streams:
        return Streams(tuple(Flow(cpu=cpu) for cpu in range(streams)), warmup=0.3)

    def over_qps(qps: int) -> Streams:
        return BatchedStreams((Flow(size=64, settings=f"qps={qps}"),), warmup=2)

    def over_keys(mrs: int) -> Streams:
        return BatchedStreams((Flow(size=64, settings=f"mrs={mrs}"),), seconds=0.1)

    def growth(name: str, title: str, job: Job, baseline: Job, key: str) -> Row:
        return Row(name, title, COUNTED, job, Figure(key, "ratio", lower_is_better=True), baseline,
                   bound=1.2, transports=RDMA)

    few, many = Objects(200, 1000, seconds=0.1), Objects(2000, 10000, seconds=10)
    bulk = tuple(Flow(op, 4 * MIB, "depth=2") for op in ("write", "read"))
    small = Flow(size=64, settings="echo=1 depth=1 pause_us=500", realtime=True)
    crowded = RoundTrips(small, bulk, seconds=0.2)
    return [
        Row("scale-cpus", "Two streams on two CPUs over one", TIMED, pinned(2), SHARE, pinned(1),
            bound=1.6),
        Row("scale-qps", "64 B WRITEs on 10,000 QPs over one", TIMED, over_qps(10000), SHARE,
            over_qps(1), bound=0.7, transports=RDMA),
        Row("scale-idle-memory", "Memory of an idle QP of depth 16", COUNTED, many,
            Figure("qp_bytes", "KiB", 1 / KIB, True), bound=14, transports=RDMA),
        Row("scale-idle-cpu", "CPU in use with 2,000 idle QPs", COUNTED, many,
            Figure("busy_cpus", "%", 100, True), bound=0.2, transports=RDMA),
        growth("scale-create", "Cost of a QP, 2,000 over 200", many, few, "qp_ns"),
        growth("scale-register", "Cost of an MR, 10,000 over 1,000", many, few, "mr_ns"),
        growth("scale-keys", "Cost of a WRITE, 10,000 keys over 1,000", over_keys(10000),
               over_keys(1000), "ns"),
        Row("scale-small-qp", "64 B round trip beside bulk, 99th pct.", COUNTED, crowded,
            _microseconds("p99_ns"), times_rxe=1),
        # The kernel itself allows softirqs 2 ms at a stretch.
        Row("scale-cpu-held", "Longest wait for the CPU beside bulk", COUNTED, crowded,
            _microseconds("worst_wakeup_ns"), bound=2000),
    ]


def _networks() -> list[Row]:
    """These run on the counting machine: its clock does not slip when the host is busy."""
    verified = Flow("send", settings="verify=1 depth=64")
    of_link = Figure("bytes_per_s", "% of link", 100 / 12.5e6)

    def faulty(fault: str = "") -> Streams:
        return Streams((verified,), path=Path(1500, f"delay 1ms {fault}"), seconds=0.3, warmup=0.1)

    def on_link(fault: str = "") -> Streams:
        path = Path(1500, f"delay 1ms {fault}", ("tbf rate 200mbit burst 8k limit 256k",))
        return Streams((verified,), path=path, seconds=1, warmup=0.2)

    def beside_silent(name: str, title: str, setting: str) -> Row:
        alone = Streams((verified,), path=Path(1500, "delay 1ms"), seconds=0.3, warmup=0.2)
        silent = Flow(settings=f"herd=1 qps=64 depth=2 {setting}")
        return Row(name, f"Beside 64 QPs {title}, over alone", COUNTED,
                   replace(alone, beside=(silent,)), SHARE, alone, bound=0.8, transports=RDMA)

    def beside_tcp(name: str, title: str, queue: str) -> Row:
        return Row(name, f"The lesser of a QP and a TCP flow, {title}", COUNTED,
                   narrow((verified, replace(verified, op="tcp")), queue),
                   replace(of_link, key="least_bytes_per_s"), bound=35)

    def narrow(flows: tuple[Flow, ...], queue: str, delay_ms: int = 1) -> Streams:
        shaper = "tbf rate 100mbit burst 4k limit 1m"
        path = Path(1500, f"delay {delay_ms}ms", (shaper, queue), ecn="ecn" in queue)
        return Streams(flows, path=path, seconds=2, warmup=0.5)

    def reads(size: int) -> Streams:
        path = Path(1500, server_qdisc="tbf rate 400mbit burst 16k limit 32k")
        return Streams((Flow("read", size, "verify=1 depth=2"),), path=path, seconds=0.3)

    def under(name: str, title: str, fault: str, bound: float) -> Row:
        return Row(name, f"{title} over none", COUNTED, faulty(fault), SHARE, faulty(), bound=bound)

    def shared(name: str, title: str, queue: str) -> list[Row]:
        job = narrow((verified,) * 4, queue)
        return [Row(name, f"Four into 100 Mbit/s, {title}", COUNTED, job, of_link, bound=85),
                Row(f"{name}-fairness", f"Their Jain fairness, {title}", COUNTED, job,
                    Figure("fairness", "index"), bound=0.9)]

    short = "bfifo limit 32k"
    marking = "red limit 32k min 6k max 18k avpkt 1000 burst 10 probability 0.2 bandwidth 100mbit"
    return [
        Row("net-clean", "1 ms each way, no faults", COUNTED, faulty(), RATE),
        under("net-loss-1", "1% loss", "loss 1%", 0.8),
        under("net-loss-5", "5% loss", "loss 5%", 0.5),
        under("net-reorder", "5% reordering", "reorder 5%", 0.85),
        Row("net-link", "200 Mbit/s, 1 ms each way", COUNTED, on_link(), RATE),
        *(Row(f"net-link-{name}", f"{title} on that link, over none", COUNTED, on_link(fault),
              SHARE, on_link(), bound=bound)
          for name, title, fault, bound in [("loss-1", "1% loss", "loss 1%", 0.92),
                                            ("loss-5", "5% loss", "loss 5%", 0.85),
                                            ("reorder", "5% reordering", "reorder 5%", 0.92)]),
        *shared("net-incast", "tail drop", short),
        *shared("net-incast-ecn", "ECN", f"{marking} ecn"),
        beside_tcp("net-beside-tcp", "32 KB queue", short),
        beside_tcp("net-beside-tcp-short", "12 KB queue", "bfifo limit 12k"),
        beside_silent("net-beside-dead", "to a dead host", f"no_host={NOBODY}"),
        beside_silent("net-beside-gone", "whose peers have gone", "no_qp=1"),
        Row("net-long", "100 Mbit/s, 20 ms round trip", COUNTED,
            narrow((verified,), "bfifo limit 128k", delay_ms=10), of_link, bound=85),
        Row("net-tbf-read", "8 MiB over 1 MiB READs through tbf", COUNTED, reads(8 * MIB), SHARE,
            reads(MIB), bound=0.9, transports=RDMA),
    ]


def _herds() -> list[Row]:
    narrow = "tbf rate 10mbit burst 3000 limit 30000"

    def rows(op: str, qps: int, senders: int) -> list[Row]:
        """Each of 1,000 QPs gets a message through every 14 s. No senders: the queue is its own."""
        path = Path(1500, "delay 50us", (narrow,), clients=senders)
        job = Herd(op, qps, path=path if senders else Path(1500, client_qdisc=narrow), warmup=1,
                   seconds=max(5, qps * 0.045))
        name = f"herd-{op}-{qps}-{senders or 'own'}"
        title = f"{qps:,} QPs {op.upper()}, {f'from {senders}' if senders else 'own queue'}"
        # TCP has one kind of traffic. With 1,000 QPs, a run of Soft-RoCE does not come to an end.
        transports = (RDMA if qps < 1000 else (TCROCE,)) + (TCP,) * (op == "write")
        return [Row(f"{name}{suffix}", f"{title}: {what}", COUNTED, job, figure, bound=bound,
                    transports=transports) for suffix, what, figure, bound in [
            ("", "goodput", Figure("bytes_per_s", "% of link", 100 / 1.25e6), 90),
            ("-fairness", "Jain fairness", Figure("fairness", "index"), 0.9),
            ("-lost", "lost", Figure("lost", "QPs", lower_is_better=True), 0)]]

    cases = [*itertools.product(("write", "send", "read"), (32, 1000), (1, 8)),
             ("write", 128, 1), ("write", 32, 0)]
    return [row for case in cases for row in rows(*case)]


def _crowds() -> list[Row]:
    lost = Figure("lost", "QPs", lower_is_better=True)
    worst = Figure("worst_ns", "ms", 1e-6, lower_is_better=True)

    def into_srq(qps: int, late_ms: int = 0) -> Members:
        """Unless the receiver starts late, it keeps up, and the SRQ is seldom empty."""
        flow = Flow("send", 4 * KIB, f"herd=1 depth=1 srq=64 qps={qps} late_ms={late_ms}")
        return Members((flow,), path=ETHERNET, warmup=1 + qps / 2500 + late_ms / 1000, seconds=3)

    poller = Members((Flow("write", MIB, "herd=1 depth=1 poll=1", realtime=True),), seconds=2)
    return [
        Row("srq", "2,000 QPs into an SRQ of 64, messages", TIMED, into_srq(2000), PER_SECOND,
            times_rxe=2, transports=RDMA),
        # Soft-RoCE has crashed its guest in this row.
        Row("srq-empty", "That rate once all have found it empty, over the above", TIMED,
            into_srq(2000, 1000), Figure("per_s", "ratio"), into_srq(2000), bound=0.5,
            transports=(TCROCE,)),
        Row("srq-lost", "2,000 QPs into an SRQ of 64, lost", TIMED, into_srq(2000), lost, bound=0,
            transports=RDMA),
        Row("srq-scale", "10,000 QPs into that SRQ over 1,000", TIMED, into_srq(10000),
            Figure("per_s", "ratio"), into_srq(1000), bound=0.5, transports=(TCROCE,)),
        Row("srq-scale-lost", "10,000 QPs into that SRQ, lost", TIMED, into_srq(10000), lost,
            bound=0, transports=(TCROCE,)),
        Row("real-time-poller", "Worst wait of a SCHED_FIFO poller for 1 MiB", TIMED, poller, worst,
            bound=200, transports=RDMA),
    ]


ROWS = _nics() + _speed() + _scale() + _networks() + _herds() + _crowds()
