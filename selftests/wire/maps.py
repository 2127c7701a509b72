# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The product's counters and state, as bpftool shows them."""
import atexit
import collections
import functools
import json
import os
import sys
from subprocess import check_output


def bpftool(*words, **options):
    return json.loads(check_output(["bpftool", "-j", *map(str, words)], **options) or "null")


def word(value):
    return value.to_bytes(4, sys.byteorder)


def lookup(name, key):
    return bpftool("map", "lookup", "name", name, "key", *word(key))["formatted"]


@functools.cache
def patience_program():
    pin = "/sys/fs/bpf/wire-patience"
    bpftool("prog", "load", os.environ["PATIENCE_PROGRAM"], pin,
            "map", "name", "tcroce_qps", "name", "tcroce_qps")
    atexit.register(os.unlink, pin)
    return pin


def put_off_early_tries(qpn):
    """They would race with a slow script. The next progress sets their time anew.

    The map is frozen, so only a program can write to it.
    """
    result = bpftool("prog", "run", "pinned", patience_program(), "data_in", "-",
                     input=word(qpn).ljust(64, b"\0"))
    assert result["retval"] == 0


def qp_entry(qpn):
    return lookup("tcroce_qps", qpn)["value"]


def device_drops(device_id):
    total = collections.Counter()
    for cpu in lookup("tcroce_stats", device_id)["values"]:
        total.update(cpu["value"]["drops"])
    return total
