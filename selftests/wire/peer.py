# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""The peer's side of a script: turns statements into frames, and frames into fields."""
import collections
import ipaddress
import random
import struct
import time

from scapy.layers.inet import IP
from scapy.layers.inet6 import IPv6
from scapy.utils import checksum

import packets
from device import PEER_RKEY, PEER_SRQN, PEER_VA, QKEY, REGION
from packets import ICRC_LEN, UDP_LEN

ETHER_LEN = 14
ETHERTYPES = {4: b"\x08\x00", 6: b"\x86\xdd"}
DATA = random.Random(2).randbytes(REGION + 0x2000)

# selftests/wire/lib.sh gives the interface these addresses.
Path = collections.namedtuple("Path", "device peer vlan")
PATHS = {
    (4, None): Path("192.0.2.1", "192.0.2.2", None),
    (6, None): Path("2001:db8::1", "2001:db8::2", None),
    (4, 7): Path("198.51.100.1", "198.51.100.2", 7),
}


class Mismatch(AssertionError):
    pass


def require(condition, message):
    if not condition:
        raise Mismatch(message)


def stated_fields(connection, words, options, from_device):
    """The header fields that a packet statement spells out."""
    name, *flags = words
    fields = dict(options)
    ends = connection.qp.qp_num, connection.peer_qpn
    token = packets.token(*(ends if from_device else reversed(ends)))
    if name == "OFFER":
        fields = {"dqpn": 0, "psn": ends[from_device], "token": token, **fields}
    elif name == "PROOF":
        fields.setdefault("psn", token)
    elif name == "NAK":
        name, fields["syndrome"] = "ACK", packets.NAK_SYNDROMES[flags.pop(0)]
    elif name == "RNR_NAK":
        name, fields["syndrome"] = "ACK", packets.RNR_SYNDROME | fields.pop("timer", 1)
    if "skew" in fields:
        fields.update(version=packets.WIDE,
                      pkey=fields.pop("skew") // 4 << 6 | fields.pop("fill", 0) // 4)
    fields.setdefault("opcode", packets.opcode_of(connection.transport, name))
    fields.update(dict.fromkeys(flags, 1))
    if "psn" in fields:
        fields["psn"] &= packets.PSN_MASK
    return fields


def with_defaults(fields, **defaults):
    known = packets.field_names(fields["opcode"])
    return {**{key: value for key, value in defaults.items() if key in known}, **fields}


class Outgoing:
    """A packet for the device."""

    def __init__(self, macs, connection, words, options):
        resources = connection.resources
        fields = stated_fields(connection, words, options, from_device=False)
        at, length = fields.pop("at", 0), fields.pop("len", 0)
        source = fields.pop("data", at)
        self.cut = fields.pop("cut", None)
        self.trailer = bytes(fields.pop("trailer", 0))
        self.icrc_error = fields.pop("icrc_error", 0)
        self.outer = {"ether.dst": macs[0], "ether.src": macs[1],
                      "ip.src": connection.path.peer, "ip.dst": connection.path.device,
                      "udp.sport": 0xc000}
        vlan = fields.pop("vlan", connection.path.vlan)
        if vlan not in (None, "none"):
            self.outer["vlan.vlan"] = vlan
        self.outer.update({key: fields.pop(key) for key in list(fields) if "." in key})

        fields = with_defaults(fields, dqpn=connection.qp.qp_num, va=resources.device.base + at,
                               rkey="region", dmalen=length, qkey=QKEY, becn=int(words[0] == "CNP"),
                               sqpn=connection.peer_qpn, syndrome=packets.ACK_SYNDROME)
        unknown = set(fields) - packets.field_names(fields["opcode"])
        if unknown:
            raise SyntaxError(f"{words[0]} has no field {', '.join(unknown)}")
        fields = {key: resources.names.get(value, value) for key, value in fields.items()}
        payload = bytes(16) if words[0] == "CNP" else DATA[max(source, 0):][:length]
        self.transport = packets.build_transport(fields, payload)[:self.cut]

    def headers(self, length, **more):
        return packets.build_outer(tuple({**self.outer, **more}.items()), length)

    def datagram(self, **more):
        """The UDP payload, with the ICRC that it has behind its own headers."""
        _, ip_udp = self.headers(len(self.transport) + ICRC_LEN, **more)
        icrc, = struct.unpack("<I", packets.icrc(ip_udp + self.transport))
        return self.transport + struct.pack("<I", icrc ^ self.icrc_error)

    def frame(self):
        datagram = self.datagram()
        return b"".join(self.headers(len(datagram))) + datagram + self.trailer


def build_train(cars, ip_id, id_step):
    """The headers and the segments of one GSO skb. All travel behind the first one's headers."""
    def numbered(index):
        ipv4 = ":" not in cars[0].outer["ip.src"]
        return {"ip.id": (ip_id + index * id_step) & 0xffff} if ipv4 else {}

    for car in cars:
        car.outer = cars[0].outer
    segments = [car.datagram(**numbered(index)) for index, car in enumerate(cars)]
    if len({len(segment) for segment in segments[:-1]}) > 1 or len(segments[-1]) > len(segments[0]):
        raise SyntaxError("only the last packet of a train may be shorter")
    return b"".join(cars[0].headers(sum(map(len, segments)), **numbered(0))), segments


class Incoming:
    """A packet from the device. What holds for every packet is checked on arrival."""

    def __init__(self, frame, tci):
        self.time = time.monotonic()
        self.ip = frame[ETHER_LEN:]
        self.mac = frame[:6].hex(":")
        self.vlan = None if tci is None else tci & 0xfff
        if self.ip[0] >> 4 == 4:
            udp, addresses, length = 20, (self.ip[12:16], self.ip[16:20]), self.ip[2:4]
            require(self.ip[0] == 0x45 and not checksum(self.ip[:udp]), "bad IPv4 header")
            require(self.ip[6:8] == b"\x40\0", "not just Don't Fragment")
            require(int.from_bytes(length, "big") == len(self.ip), "bad IPv4 length")
        else:
            udp, addresses, length = 40, (self.ip[8:24], self.ip[24:40]), self.ip[4:6]
            require(int.from_bytes(length, "big") == len(self.ip) - udp, "bad IPv6 length")
        self.addresses = tuple(str(ipaddress.ip_address(address)) for address in addresses)
        self.sport, _, length = struct.unpack_from("!HHH", self.ip, udp)
        require(self.sport >= 0xc000, f"UDP source port {self.sport} is outside the RoCE range")
        require(length == len(self.ip) - udp and length % 4 == 0, f"bad UDP length {length}")
        require(self.ip[-ICRC_LEN:] == packets.icrc(self.ip[:-ICRC_LEN]), "bad ICRC")

        self.fields, padded = packets.parse_transport(self.ip[udp + UDP_LEN:-ICRC_LEN])
        self.payload = padded[:len(padded) - self.fields["padcount"] - packets.fill_of(self.fields)]
        require(not any(padded[len(self.payload):]), "the pad bytes are not zero")
        require((self.fields["version"], self.fields["pkey"]) == (0, 0xffff)
                or self.fields["version"] == packets.WIDE, "bad BTH")

    @staticmethod
    def is_roce(frame):
        for version, protocol_at, udp in (4, 9, 20), (6, 6, 40):
            if frame[12:ETHER_LEN] == ETHERTYPES[version]:
                ip = frame[ETHER_LEN:]
                return ip[protocol_at] == 17 and ip[udp + 2:udp + 4] == b"\x12\xb7"
        return False

    def field(self, key):
        if key == "ecn":
            return self.ip[1] >> (0 if self.ip[0] >> 4 == 4 else 4) & 3
        if key == "udp.sport":
            return self.sport
        if key == "len":
            return len(self.payload)
        if key.startswith("ip."):
            return int(getattr((IP if self.ip[0] >> 4 == 4 else IPv6)(self.ip), key[3:]))
        return self.fields.get(key)

    def __str__(self):
        shown = (f"{key}={value:#x}" for key, value in self.fields.items()
                 if key not in ("opcode", "pkey") and (value or key == "psn"))
        return f"{packets.name_of(self.fields['opcode'])} {' '.join(shown)} len={len(self.payload)}"


class Pattern:
    """What a statement says of a packet from the device."""

    def __init__(self, connection, words, options, exact=True):
        self.connection = connection
        self.fields = stated_fields(connection, words, options, from_device=True)
        self.at = self.fields.pop("at", 0)
        self.exact = exact
        self.fields = with_defaults(self.fields, dqpn=connection.peer_qpn,
                                    syndrome=packets.ACK_SYNDROME)
        if exact:
            length = self.fields.setdefault("len", 16 if words[0] == "CNP" else 0)
            self.fields = with_defaults(self.fields, va=PEER_VA + self.at, rkey=PEER_RKEY,
                                        dmalen=length, qkey=QKEY, sqpn=connection.qp.qp_num,
                                        srqn=PEER_SRQN, solicited=0, version=0)

    def difference(self, packet, memory):
        """Why @packet does not fit, or None. Its payload must be a copy of @memory."""
        for key, value in self.fields.items():
            if packet.field(key) != value:
                return f"{key} should be {value:#x}"
        path = self.connection.path
        if (packet.addresses, packet.vlan) != ((path.device, path.peer), path.vlan):
            return f"sent from and to {packet.addresses} on VLAN {packet.vlan}"
        blank = packet.fields["opcode"] in (packets.CNP, packets.TRIAL)
        data = bytes(len(packet.payload)) if blank else memory[self.at:]
        if self.exact and packet.payload != data[:len(packet.payload)]:
            return "the payload is wrong"
        return None
