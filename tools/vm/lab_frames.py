# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""What the lab's switch and router read and change in an Ethernet frame."""

import struct
import zlib
from typing import Optional

IPV4, IPV6 = b"\x08\x00", b"\x86\xdd"
TCP, UDP, ICMP6 = b"\x06", b"\x11", b"\x3a"
ROCE_PORT = (4791).to_bytes(2, "big")


def _transport(frame: bytes) -> tuple[bytes, bytes]:
    """The IP protocol, and the first bytes of its header. Both are empty for other frames."""
    if frame[12:14] == IPV4 and len(frame) > 34:
        start = 14 + 4 * (frame[14] & 0xf)
        return frame[23:24], frame[start:start + 9]
    if frame[12:14] == IPV6:
        return frame[20:21], frame[54:63]
    return b"", b""


def _addresses(frame: bytes) -> bytes:
    return frame[26:34] if frame[12:14] == IPV4 else frame[22:54] if frame[12:14] == IPV6 else b""


def destination(frame: bytes) -> bytes:
    both = _addresses(frame)
    return both[len(both) // 2:]


def kind(frame: bytes) -> bytes:
    """Its protocols, and its RoCE opcode or ICMPv6 type. Ports would differ from run to run."""
    protocol, header = _transport(frame)
    is_roce = protocol == UDP and header[2:4] == ROCE_PORT
    detail = header[8:9] if is_roce else header[:1] if protocol == ICMP6 else b""
    return frame[12:14] + protocol + detail


def flow_hash(frame: bytes) -> int:
    """What a router chooses a path by. A CRC's low bits follow those of the port too closely."""
    protocol, header = _transport(frame)
    ports = header[:4] if protocol in (TCP, UDP) else b""
    return zlib.crc32(_addresses(frame) + protocol + ports) * 0x9e3779b1 >> 32


def forwarded(frame: bytes, source: bytes, target: bytes) -> Optional[bytes]:
    """The IP frame as a router passes it on; or None if its hops are used up."""
    out = bytearray(target + source + frame[12:])
    hops = 22 if frame[12:14] == IPV4 else 21
    if out[hops] <= 1:
        return None
    out[hops] -= 1
    if frame[12:14] == IPV4:
        struct.pack_into("!H", out, 24, (struct.unpack_from("!H", out, 24)[0] + 0x100) % 0xffff)
    return bytes(out)
