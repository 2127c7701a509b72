# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""RoCEv2 frames, built and taken apart with scapy. Nothing here comes from the product."""
import functools
import struct
import zlib

from scapy.contrib.roce import AETH, BTH
from scapy.fields import BitField, IntField, ShortField, XIntField, XLongField
from scapy.layers.inet import IP, UDP, IPOption_NOP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Dot1Q, Ether
from scapy.packet import Packet

ROCE_PORT = 4791
BTH_LEN = 12
UDP_LEN = 8
ICRC_LEN = 4
PSN_MASK = 0xffffff


def header(name, *fields):
    return type(name, (Packet,), {"name": name, "fields_desc": list(fields)})


RETH = header("RETH", XLongField("va", 0), XIntField("rkey", 0), IntField("dmalen", 0))
DETH = header("DETH", XIntField("qkey", 0), BitField("deth_resv", 0, 8), BitField("sqpn", 0, 24))
XRCETH = header("XRCETH", BitField("xrc_resv", 0, 8), BitField("srqn", 0, 24))
FETH = header("FETH", BitField("feth_resv", 0, 26), BitField("level", 0, 2),
              BitField("placement", 0, 4))
ATOMICETH = header("AtomicETH", XLongField("va", 0), XIntField("rkey", 0),
                   XLongField("swap_add", 0), XLongField("compare", 0))
ATOMICACKETH = header("AtomicAckETH", XLongField("original", 0))
IMMDT = header("ImmDt", XIntField("imm", 0))
IETH = header("IETH", XIntField("invalidate", 0))
# What one tcroce tells another that it lacks. The tests use two of its thirty ranges.
GAP_REPORT = header("GapReport", XIntField("high_psn", 0),
                    *(ShortField(name, 0) for name in ("held", "duplicates", "lost_at", "lost",
                                                       "more_at", "more")),
                    BitField("other_ranges", 0, 28 * 32))
TOKEN = header("Token", XIntField("token", 0))

TRANSPORTS = {"rc": 0x00, "uc": 0x20, "ud": 0x60, "xrc": 0xa0}
CNP = 0x81
REPORT = 0xc0
PROOF = 0xc1
TRIAL = 0xc2
OFFER = 0xc3
WIDE = 8    # as the header version
LONE_OPCODES = {"CNP": CNP, "REPORT": REPORT, "PROOF": PROOF, "TRIAL": TRIAL, "OFFER": OFFER}

# The low five bits of the opcode, and the headers that follow the transport's own.
OPERATIONS = {
    "SEND_FIRST": (0x00, []),
    "SEND_MIDDLE": (0x01, []),
    "SEND_LAST": (0x02, []),
    "SEND_LAST_IMM": (0x03, [IMMDT]),
    "SEND_ONLY": (0x04, []),
    "SEND_ONLY_IMM": (0x05, [IMMDT]),
    "WRITE_FIRST": (0x06, [RETH]),
    "WRITE_MIDDLE": (0x07, []),
    "WRITE_LAST": (0x08, []),
    "WRITE_LAST_IMM": (0x09, [IMMDT]),
    "WRITE_ONLY": (0x0a, [RETH]),
    "WRITE_ONLY_IMM": (0x0b, [RETH, IMMDT]),
    "READ": (0x0c, [RETH]),
    "RESPONSE_FIRST": (0x0d, [AETH]),
    "RESPONSE_MIDDLE": (0x0e, []),
    "RESPONSE_LAST": (0x0f, [AETH]),
    "RESPONSE_ONLY": (0x10, [AETH]),
    "ACK": (0x11, [AETH]),
    "ATOMIC_ACK": (0x12, [AETH, ATOMICACKETH]),
    "COMPARE_SWAP": (0x13, [ATOMICETH]),
    "FETCH_ADD": (0x14, [ATOMICETH]),
    "SEND_LAST_INV": (0x16, [IETH]),
    "SEND_ONLY_INV": (0x17, [IETH]),
    "FLUSH": (0x1c, [FETH, RETH]),
    "ATOMIC_WRITE": (0x1d, [RETH]),
}
NAMES = {code: name for name, (code, _) in OPERATIONS.items()}
RESPONSES = range(0x0d, 0x13)

ACK_SYNDROME = 0x1f
RNR_SYNDROME = 0x20
NAK_SYNDROMES = {
    "sequence_error": 0x60,
    "invalid_request": 0x61,
    "access_error": 0x62,
    "operational_error": 0x63,
}


def opcode_of(transport, name):
    return LONE_OPCODES.get(name) or TRANSPORTS[transport] | OPERATIONS[name][0]


def name_of(opcode):
    lone = {code: name for name, code in LONE_OPCODES.items()}
    return lone.get(opcode) or NAMES.get(opcode & 0x1f, hex(opcode))


def token(source_qpn, destination_qpn):
    """The payload of an offer, and what stands for the PSN in a proof."""
    return ((source_qpn * 0x9e3779b1 + destination_qpn) * 0xc2b2ae35 & 0xffffffff) >> 8


def headers_of(opcode):
    """The headers between the BTH and the payload."""
    transport, operation = opcode & 0xe0, opcode & 0x1f
    if opcode == REPORT:
        return [GAP_REPORT]
    if opcode in (OFFER, TRIAL):
        return [TOKEN]
    if opcode in (CNP, PROOF) or operation not in NAMES:
        return []
    own = OPERATIONS[NAMES[operation]][1]
    if transport == TRANSPORTS["ud"]:
        return [DETH] + own
    if transport == TRANSPORTS["xrc"] and operation not in RESPONSES:
        return [XRCETH] + own
    return own


def field_names(opcode):
    return {field.name for layer in [BTH] + headers_of(opcode) for field in layer.fields_desc}


def fill_of(fields):
    """The zeros behind the pad of a wide packet."""
    return (fields["pkey"] & 0x3f) * 4 if fields.get("version") == WIDE else 0


def build_transport(fields, payload):
    """From the BTH to the ICRC."""
    def build(layer, **more):
        own = {f.name: fields[f.name] for f in layer.fields_desc if f.name in fields}
        return layer(**{**more, **own}).self_build()

    pad = -len(payload) % 4
    parts = [build(BTH, padcount=pad, icrc=0)[:BTH_LEN]]
    parts += [build(layer) for layer in headers_of(fields["opcode"])]
    return b"".join(parts) + payload + bytes(pad + fill_of(fields))


def parse_transport(data):
    """The fields and the padded payload of the bytes from the BTH to the end of the pad."""
    fields = {}
    for layer in [BTH] + headers_of(data[0]):
        packet = empty(layer)
        for field in layer.fields_desc:
            if field.name != "icrc":
                data, fields[field.name] = field.getfield(packet, data)
    return fields, data


@functools.lru_cache(maxsize=None)
def empty(layer):
    return layer()


@functools.lru_cache(maxsize=None)
def build_outer(settings, length):
    """The Ethernet header, and the IP and UDP headers, of a datagram with @length bytes.

    @settings holds pairs such as ("ip.ttl", 1), in scapy's names. Under emulation scapy
    needs milliseconds for this, hence the cache.
    """
    given = {"ether": {}, "vlan": {}, "ip": {}, "udp": {}}
    for key, value in settings:
        layer, field = key.split(".")
        given[layer][field] = value
    if "options" in given["ip"]:
        given["ip"]["options"] = [IPOption_NOP()] * given["ip"]["options"]

    link = Ether(**given["ether"])
    if given["vlan"]:
        link /= Dot1Q(**given["vlan"])
    ip = IPv6(**given["ip"]) if ":" in given["ip"]["src"] else IP(**{"flags": "DF", **given["ip"]})
    udp = UDP(**{"dport": ROCE_PORT, "chksum": 0, **given["udp"]})
    frame = bytes(link / ip / udp / bytes(length))
    return frame[:len(link)], frame[len(link):len(frame) - length]


def icrc(datagram):
    """The ICRC of the bytes from the IP header to the end of the pad (IBTA annex A17.3.3)."""
    masked = bytearray(datagram)
    if masked[0] >> 4 == 4:
        udp = (masked[0] & 0xf) * 4
        variant = [1, 8, 10, 11]
    else:
        udp = 40
        masked[0] |= 0xf
        variant = [1, 2, 3, 7]
    for at in variant + [udp + 6, udp + 7, udp + UDP_LEN + 4]:
        if at < len(masked):
            masked[at] = 0xff
    return struct.pack("<I", zlib.crc32(b"\xff" * 8 + masked))
