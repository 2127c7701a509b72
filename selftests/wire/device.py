# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The device's side of a script: verbs objects over one region of memory."""
import ctypes
import glob
import ipaddress
import mmap
import os
import random
import select
import socket
from unittest import SkipTest

import pyverbs.enums as e
from pyverbs.addr import AH, GID, AHAttr, GlobalRoute
from pyverbs.cq import CQ
from pyverbs.device import Context
from pyverbs.mr import MR, MW, MWBindInfo
from pyverbs.pd import PD
from pyverbs.qp import QPAttr, QPCap, QPEx, QPInitAttrEx
from pyverbs.srq import SRQ, SrqInitAttrEx
from pyverbs.wr import SGE, RecvWR, SendWR
from pyverbs.xrcd import XRCD, XRCDInitAttr

from tap import kernel_is_before

REGION = 0x20000
GUARD = 0x1000
INITIAL = random.Random(1).randbytes(GUARD + REGION + GUARD)

# What the device is told about the peer.
PEER_QPN = 0x4200
PEER_VA = 0x7000_0000_0000
PEER_RKEY = 0x1234
PEER_SRQN = 0x5678
QKEY = 0x11223344

ACCESS = {
    "local": e.IBV_ACCESS_LOCAL_WRITE,
    "write": e.IBV_ACCESS_REMOTE_WRITE,
    "read": e.IBV_ACCESS_REMOTE_READ,
    "atomic": e.IBV_ACCESS_REMOTE_ATOMIC,
    "bind": e.IBV_ACCESS_MW_BIND,
    "flush": 1 << 8,  # IBV_ACCESS_FLUSH_GLOBAL, which older headers lack
    "none": 0,
}
QP_TYPES = {
    "rc": e.IBV_QPT_RC,
    "uc": e.IBV_QPT_UC,
    "ud": e.IBV_QPT_UD,
    "xrc_send": e.IBV_QPT_XRC_SEND,
    "xrc_recv": e.IBV_QPT_XRC_RECV,
}
WR_OPCODES = {
    "SEND": e.IBV_WR_SEND,
    "SEND_IMM": e.IBV_WR_SEND_WITH_IMM,
    "SEND_INV": e.IBV_WR_SEND_WITH_INV,
    "WRITE": e.IBV_WR_RDMA_WRITE,
    "WRITE_IMM": e.IBV_WR_RDMA_WRITE_WITH_IMM,
    "READ": e.IBV_WR_RDMA_READ,
    "COMPARE_SWAP": e.IBV_WR_ATOMIC_CMP_AND_SWP,
    "FETCH_ADD": e.IBV_WR_ATOMIC_FETCH_AND_ADD,
}


def access_flags(names):
    return sum(ACCESS[name] for name in names.split(","))


def gid_of(address):
    return ipaddress.IPv6Address(address if ":" in address else "::ffff:" + address)


class Device:
    """What lasts from one script to the next."""

    def __init__(self, name):
        self.name = name
        self.context = Context(name=name)
        # pyverbs keeps async_fd to itself, and get_async_event() blocks.
        self.async_fd, = (int(fd.name) for fd in os.scandir("/proc/self/fd")
                          if "infinibandevent" in os.readlink(fd))
        self.memory = mmap.mmap(-1, len(INITIAL), mmap.MAP_PRIVATE)
        self.base = ctypes.addressof(ctypes.c_char.from_buffer(self.memory)) + GUARD
        self.gid_indices = {}

    def gid_index(self, address):
        if address not in self.gid_indices:
            paths = glob.glob(f"/sys/class/infiniband/{self.name}/ports/1/gids/*")
            for index in range(len(paths)):
                with open(f"{os.path.dirname(paths[0])}/{index}") as entry:
                    if ipaddress.IPv6Address(entry.read().strip()) == gid_of(address):
                        self.gid_indices[address] = index
                        break
        return self.gid_indices[address]

    def next_event(self, timeout):
        if not select.select([self.async_fd], [], [], timeout)[0]:
            return None
        event = self.context.get_async_event()
        event.ack()
        return event.event_type


class Resources:
    """What one script creates. Keys and SRQ numbers are kept by the names that it gave them."""

    def __init__(self, device):
        self.device = device
        self.objects = []
        self.mrs = {}
        self.names = {}
        self.srqs = {}
        self.xrcds = {}
        device.memory[:] = INITIAL
        self.pd = self.keep(PD(device.context))
        self.cq = self.keep(CQ(device.context, 1024))
        self.add_mr("region")

    def keep(self, verbs_object):
        self.objects.append(verbs_object)
        return verbs_object

    def close(self):
        for verbs_object in reversed(self.objects):
            verbs_object.close()

    def add_mr(self, name, at=0, len=REGION, access="local,write,read,atomic,bind", pd="own"):
        if "flush" in access and kernel_is_before(6, 2):
            raise SkipTest("the right to FLUSH came with Linux 6.2")
        domain = self.pd if pd == "own" else self.keep(PD(self.device.context))
        mr = self.keep(MR(domain, len, access_flags(access), address=self.device.base + at))
        self.mrs[name] = mr
        self.names[name] = mr.rkey

    def xrcd(self, name):
        if name not in self.xrcds:
            mask = e.IBV_XRCD_INIT_ATTR_FD | e.IBV_XRCD_INIT_ATTR_OFLAGS
            attr = XRCDInitAttr(mask, os.O_CREAT, -1)
            self.xrcds[name] = self.keep(XRCD(self.device.context, attr))
        return self.xrcds[name]

    def add_srq(self, name, xrcd="own"):
        attr = SrqInitAttrEx(max_wr=16)
        attr.comp_mask = (e.IBV_SRQ_INIT_ATTR_TYPE | e.IBV_SRQ_INIT_ATTR_PD |
                          e.IBV_SRQ_INIT_ATTR_XRCD | e.IBV_SRQ_INIT_ATTR_CQ)
        attr.srq_type = e.IBV_SRQT_XRC
        attr.pd, attr.xrcd, attr.cq = self.pd, self.xrcd(xrcd), self.cq
        self.srqs[name] = self.keep(SRQ(self.device.context, attr))
        self.names[name] = self.srqs[name].get_srq_num()

    def sge(self, at, length, lkey):
        return SGE(self.device.base + at, length, self.mrs[lkey].lkey)


class Connection:
    """A QP, and the addresses at its two ends."""

    def __init__(self, resources, kind, path, peer_qpn, epsn=0, psn=0, mtu=256, state="RTS",
                 access="write,read,atomic", timeout=0, retry_cnt=7, rnr_retry=7, rnr_timer=1,
                 rd_atomic=4, tclass=0, flow_label=0, atomic_write=False, peer="other"):
        self.resources = resources
        self.kind = kind
        self.transport = kind.split("_")[0]
        self.path = path
        self.peer_qpn = peer_qpn
        self.peer = peer
        self.qp = resources.keep(self.create(atomic_write))

        route = GlobalRoute(dgid=GID(gid_of(path.peer).packed.hex(":", 2)), flow_label=flow_label,
                            sgid_index=resources.device.gid_index(path.device),
                            traffic_class=tclass)
        attr = QPAttr(path_mtu=mtu.bit_length() - 8)
        attr.ah_attr = address = AHAttr(is_global=1, gr=route)
        attr.dest_qp_num, attr.qkey = peer_qpn, QKEY
        attr.rq_psn, attr.sq_psn = epsn, psn
        attr.qp_access_flags = access_flags(access)
        attr.timeout, attr.retry_cnt = timeout, retry_cnt
        attr.min_rnr_timer, attr.rnr_retry = rnr_timer, rnr_retry
        attr.max_rd_atomic = attr.max_dest_rd_atomic = rd_atomic
        getattr(self.qp, "to_" + state.lower())(attr)
        if kind == "ud":
            self.ah = resources.keep(AH(resources.pd, attr=address))

    def create(self, atomic_write):
        resources = self.resources
        if self.kind == "xrc_recv":
            attr = QPInitAttrEx(qp_type=QP_TYPES[self.kind], xrcd=resources.xrcd("own"),
                                comp_mask=e.IBV_QP_INIT_ATTR_XRCD)
        else:
            receives = self.kind != "xrc_send"
            attr = QPInitAttrEx(qp_type=QP_TYPES[self.kind], pd=resources.pd, scq=resources.cq,
                                rcq=resources.cq if receives else None,
                                cap=QPCap(128, 128 * receives, 1, int(receives), 64),
                                comp_mask=e.IBV_QP_INIT_ATTR_PD,
                                send_ops_flags=e.IBV_QP_EX_WITH_ATOMIC_WRITE * atomic_write)
        if atomic_write:
            attr.comp_mask |= e.IBV_QP_INIT_ATTR_SEND_OPS_FLAGS
        return QPEx(resources.device.context, attr)

    def state(self):
        return self.qp.query(e.IBV_QP_STATE)[0].qp_state

    def post_recv(self, id=0, at=0, len=0x2000, lkey="region", srq=None):
        queue = self.resources.srqs[srq] if srq else self.qp
        queue.post_recv(RecvWR(id, 1, [self.resources.sge(at, len, lkey)]))

    def post_send(self, operation, flags, id=0, at=0, len=0, lkey="region", imm=0, invalidate=0,
                  compare_add=0, swap=0, qkey=QKEY):
        send_flags = sum(getattr(e, "IBV_SEND_" + flag.upper()) for flag in flags)
        atomic = operation in ("COMPARE_SWAP", "FETCH_ADD")
        wr = SendWR(id, WR_OPCODES[operation], 1, invalidate or socket.htonl(imm),
                    [self.resources.sge(at, 8 if atomic else len, lkey)],
                    send_flags | e.IBV_SEND_SIGNALED)
        if self.kind == "ud":
            wr.set_wr_ud(self.ah, self.peer_qpn, qkey)
        elif atomic:
            wr.set_wr_atomic(PEER_RKEY, PEER_VA + at, compare_add, swap)
        else:
            wr.set_wr_rdma(PEER_RKEY, PEER_VA + at)
        if self.kind == "xrc_send":
            wr.set_qp_type_xrc(PEER_SRQN)
        self.qp.post_send(wr)

    def post_atomic_write(self, id=0, at=0):
        self.qp.wr_start()
        self.qp.wr_id, self.qp.wr_flags = id, e.IBV_SEND_SIGNALED
        value = self.resources.device.memory[GUARD + at:GUARD + at + 8]
        self.qp.wr_atomic_write(PEER_RKEY, PEER_VA + at, value)
        self.qp.wr_complete()

    def bind_window(self, name, at, len, access="write,read"):
        resources = self.resources
        window = resources.keep(MW(resources.pd, e.IBV_MW_TYPE_2))
        wr = SendWR(opcode=e.IBV_WR_BIND_MW)
        wr.set_bind_wr(window, MWBindInfo(resources.mrs["region"], resources.device.base + at,
                                          len, access_flags(access)))
        self.qp.post_send(wr)
        resources.names[name] = wr.rkey
