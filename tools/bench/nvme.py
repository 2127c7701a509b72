# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""fio on a null block device that the server exports by NVMe over Fabrics."""

import json
from contextlib import ExitStack
from dataclasses import dataclass

from hosts import wait_until
from jobs import Job, Sample
from links import TCP, Link

NQN = "nqn.2014-08.org.example:tcroce-bench"
SERVICE = 14420

_NAMES = f'''
    disk=/sys/kernel/config/nullb/tcroce_bench
    subsystem=/sys/kernel/config/nvmet/subsystems/{NQN}
    port=/sys/kernel/config/nvmet/ports/{SERVICE}
'''
_EXPORT = _NAMES + f'''
    modprobe null_blk nr_devices=0
    modprobe "nvmet-$1"
    mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
    mkdir $disk $subsystem $subsystem/namespaces/1 $port
    echo 1 >$disk/power
    echo 1 >$subsystem/attr_allow_any_host
    echo /dev/tcroce_bench >$subsystem/namespaces/1/device_path
    echo 1 >$subsystem/namespaces/1/enable
    echo "$1" >$port/addr_trtype
    echo ipv4 >$port/addr_adrfam
    echo "$2" >$port/addr_traddr
    echo {SERVICE} >$port/addr_trsvcid
    ln -s $subsystem $port/subsystems/
'''
_UNEXPORT = _NAMES + f'''
    rm -f $port/subsystems/{NQN}
    for made in $port $subsystem/namespaces/1 $subsystem $disk; do
        [ ! -d $made ] || rmdir $made
    done
'''
_CONNECT = f'''
    modprobe "nvme-$1"
    echo "nqn={NQN},transport=$1,traddr=$2,trsvcid={SERVICE},keep_alive_tmo=60" >/dev/nvme-fabrics
'''
_DISCONNECT = f'''
    for name in $(grep -lsx {NQN} /sys/class/nvme/*/subsysnqn); do
        echo 1 >"${{name%/*}}/delete_controller"
    done
'''
# fio writes to what this finds, so it goes by our subsystem's name and by nothing else.
_FIND_DISK = f'''
    for name in $(grep -lsx {NQN} /sys/block/nvme*/device/subsysnqn); do
        disk=/dev/$(echo "$name" | cut -d/ -f4)
        [ ! -b "$disk" ] || echo "$disk"
    done
'''


@dataclass(frozen=True)
class NvmeOverFabrics(Job):
    pattern: str = "randread"
    block: str = "4k"
    depth: int = 32

    batched = True

    def run(self, link: Link, samples: int) -> list[Sample]:
        client, server = link.client.host, link.server.host
        target = "tcp" if link.transport == TCP else "rdma", link.server.address
        with ExitStack() as undo:
            undo.callback(server.script, _UNEXPORT)
            server.script(_EXPORT, *target)
            undo.callback(client.script, _DISCONNECT)
            client.script(_CONNECT, *target)
            wait_until(lambda: client.script(_FIND_DISK), "the NVMe disk")
            out = client.run(
                "fio", "--output-format=json", f"--filename={client.script(_FIND_DISK).strip()}",
                "--ioengine=libaio", "--direct=1", "--thread", "--norandommap", "--gtod_reduce=1",
                f"--rw={self.pattern}", f"--bs={self.block}", f"--iodepth={self.depth}",
                "--time_based", f"--runtime={self.seconds * 1000:.0f}ms", "--stonewall",
                *(f"--name=run{n}" for n in range(samples + 1)))
        direction = "read" if "read" in self.pattern else "write"
        runs = [job[direction] for job in json.loads(out[out.index("{"):])["jobs"]]
        return [{"per_s": run["iops"], "bytes_per_s": run["bw_bytes"], "ns": 1e9 / run["iops"]}
                for run in runs[1:]]    # the first one warms up
