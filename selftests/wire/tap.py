# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Raw access to the two ends of the veth pair."""
import errno
import os
import select
import socket
import struct
from unittest import SkipTest

ETH_P_ALL = 3
SOL_PACKET = 263
PACKET_AUXDATA = 8
PACKET_VNET_HDR = 15
PACKET_IGNORE_OUTGOING = 23
SO_RCVBUFFORCE = 33
TP_STATUS_VLAN_VALID = 0x10

AUXDATA = struct.Struct("IIIHHHH")
VNET_HEADER = struct.Struct("BBHHHH")
VNET_NEEDS_CSUM = 1
VNET_GSO_UDP_L4 = 5


def kernel_is_before(*version):
    return tuple(map(int, os.uname().release.split(".")[:2])) < version


class Tap:
    """A packet socket. Given a protocol, it sees only what TC ingress lets through."""

    def __init__(self, interface, protocol=ETH_P_ALL):
        self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
        for option in PACKET_AUXDATA, PACKET_VNET_HDR, PACKET_IGNORE_OUTGOING:
            self.socket.setsockopt(SOL_PACKET, option, 1)
        self.socket.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 24)
        self.socket.bind((interface, protocol))
        self.mac = self.socket.getsockname()[4].hex(":")

    def close(self):
        self.socket.close()

    def send(self, frame):
        self.socket.send(bytes(VNET_HEADER.size) + frame)

    def send_train(self, headers, segments):
        """Sends @segments behind one set of Ethernet, IP and UDP headers, as one GSO skb."""
        vnet = VNET_HEADER.pack(VNET_NEEDS_CSUM, VNET_GSO_UDP_L4, len(headers), len(segments[0]),
                                len(headers) - 8, 6)
        try:
            self.socket.send(vnet + headers + b"".join(segments))
        except OSError as error:
            if error.errno == errno.EINVAL and kernel_is_before(6, 2):
                raise SkipTest("trains from a packet socket came with Linux 6.2")
            raise

    def receive(self, timeout):
        """The next frame and its VLAN tag, or None."""
        if not select.select([self.socket], [], [], max(timeout, 0))[0]:
            return None
        data, ancillary, _, _ = self.socket.recvmsg(1 << 17, socket.CMSG_SPACE(AUXDATA.size))
        status, _, _, _, _, tci, _ = AUXDATA.unpack(ancillary[0][2])
        return data[VNET_HEADER.size:], tci if status & TP_STATUS_VLAN_VALID else None
