# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Where a row's instructions go, or its time.

On the counting machine perf's cpu-clock event fires after a fixed number of instructions. It is
a timer interrupt, so code that runs with interrupts off is charged to whatever turns them on.
"""

import re
import signal
import tempfile
from bisect import bisect
from collections import Counter
from dataclasses import replace
from pathlib import Path

from hosts import Failure, Host
from jobs import Sample
from links import Link
from rows import COUNTED, TIMED, Row

PERIOD_NS = {COUNTED: 40009, TIMED: 1000003}    # prime, so that they keep in step with no loop
SHORTEST_S = {COUNTED: 0.3, TIMED: 4}
SMALLEST_SHARE = 0.002


def _record(row: Row, link: Link, data: str) -> Sample:
    host = Host()
    host.run("sysctl", "-w", "net.core.bpf_jit_kallsyms=1", "kernel.perf_cpu_time_max_percent=0")
    with host.start("perf", "record", "-q", "-a", "-B", "-N", "-k", "mono", "-m", 1024, "-o", data,
                    "-e", "cpu-clock", "-c", PERIOD_NS[row.machine],
                    "--", "sh", "-c", "echo; read _") as perf:
        perf.await_ready()
        seconds = max(row.job.seconds, SHORTEST_S[row.machine])
        sample = replace(row.job, seconds=seconds).run(link, 1)[0]
        perf.popen.send_signal(signal.SIGINT)
        perf.popen.communicate()
    return sample


def _functions(data: str, sample: Sample) -> Counter[tuple[str, str]]:
    """perf cannot name functions in the modules of a kernel that is newer than itself."""
    window = []
    if "start_ns" in sample:
        window = ["--time", f"{sample['start_ns'] / 1e9:.6f},{sample['end_ns'] / 1e9:.6f}"]
    addresses = Counter(Host().run("perf", "script", "-i", data, "-F", "ip", *window).split())
    # The addresses of the kernel all have the same number of digits, so they sort as text.
    symbols = sorted(Path("/proc/kallsyms").read_text().splitlines())
    hits: Counter[tuple[str, str]] = Counter()
    for address, count in addresses.items():
        where, name = "user space", "(any)"
        if address.startswith("ffff"):
            _, _, name, where, *_ = *symbols[bisect(symbols, f"{address}~") - 1].split(), "kernel"
        if name.startswith("bpf_prog_"):
            where, name = "BPF", re.sub(r"^bpf_prog_[0-9a-f]{16}_", "", name)
        if not name.startswith("nic_hardware_"):
            hits[where.strip("[]"), name] += count
    if not hits:
        raise Failure("perf recorded no samples")
    return hits


def profile(row: Row, link: Link) -> str:
    """Sampling costs instructions too, so the total comes from a run without it."""
    cost = row.job.run(link, 1)[0].get("ns")
    with tempfile.NamedTemporaryFile() as data:
        hits = _functions(data.name, _record(row, link, data.name))
    total = sum(hits.values())
    objects: Counter[str] = Counter()
    for (where, _), count in hits.items():
        objects[where] += count

    def line(count: int, what: str) -> str:
        return f"{count / total:7.1%} {f'{cost * count / total:,.0f}' if cost else '':>9}  {what}"

    return "\n".join([
        f"\n{row.title}, {link.transport}: {total:,} samples",
        f"  share {'instr.' if row.machine == COUNTED else 'ns':>9}",
        line(total, "everything, per message"), "",
        *(line(n, where) for where, n in objects.most_common() if n >= SMALLEST_SHARE * total), "",
        *(line(n, f"{name}  [{where}]") for (where, name), n in hits.most_common()
          if n >= SMALLEST_SHARE * total)])
