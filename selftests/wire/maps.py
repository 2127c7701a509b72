# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The product's counters and state, as bpftool shows them."""
import collections
import json
import sys
from subprocess import check_output


def lookup(name, key):
    key_bytes = map(str, key.to_bytes(4, sys.byteorder))
    output = check_output(["bpftool", "-j", "map", "lookup", "name", name, "key", *key_bytes])
    return json.loads(output)["formatted"]


def qp_entry(qpn):
    return lookup("tcroce_qps", qpn)["value"]


def device_drops(device_id):
    total = collections.Counter()
    for cpu in lookup("tcroce_stats", device_id)["values"]:
        total.update(cpu["value"]["drops"])
    return total
