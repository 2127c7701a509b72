/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Every counter, with its meaning. The maps, hw_counters and the tcroce command
 * are all generated from these lists. Append only: the names are an interface.
 */
#ifndef TCROCE_COUNTERS_H
#define TCROCE_COUNTERS_H

#include <linux/types.h>

/* Kept per QP and per device. */
#define TCROCE_COUNTERS(X)								\
	X(tx_packets, "Packets sent")							\
	X(tx_bytes, "Bytes sent, from the BTH to the ICRC")				\
	X(rx_packets, "Packets received with a valid ICRC")				\
	X(rx_bytes, "Bytes received, from the BTH to the ICRC")				\
	X(acks_sent, "ACKs sent")							\
	X(acks_received, "ACKs received")						\
	X(naks_sent, "NAKs sent, other than RNR")					\
	X(naks_received, "NAKs received, other than RNR")				\
	X(seq_naks_received, "PSN sequence error NAKs received")			\
	X(rnr_naks_sent, "RNR NAKs sent because no receive was posted")			\
	X(rnr_naks_received, "RNR NAKs received")					\
	X(duplicates, "Requests received again")					\
	X(out_of_sequence, "Requests received ahead of the expected PSN")		\
	X(retransmissions, "Packets sent again")					\
	X(needless_retransmissions, "Packets that turned out to have arrived twice")	\
	X(timeouts, "Expiries of the ACK timeout")					\
	X(probes, "Early tries made before the ACK timeout")				\
	X(cnps_sent, "Congestion notifications sent")					\
	X(cnps_received, "Congestion notifications received")				\
	X(local_drops, "Frames that the interface, its qdisc or the firewall refused")	\
	X(access_errors, "Requests refused for their R_Key, rights or range")		\
	X(invalid_requests, "Requests refused for their opcode or length")		\
	X(retry_exceeded, "Work requests that failed with RETRY_EXC")			\
	X(rnr_retry_exceeded, "Work requests that failed with RNR_RETRY_EXC")			\
	X(path_moves, "Changes of UDP source port, to get round a silent path")

/* Why a received packet was dropped. Kept per device, and per QP once one is known. */
#define TCROCE_DROPS(X)									\
	X(bad_length, "The lengths in the headers disagree with the frame")		\
	X(bad_header, "Bad IP checksum, IP options, a fragment or an unknown version")	\
	X(bad_icrc, "The ICRC is wrong")						\
	X(bad_opcode, "The opcode does not belong to the QP's transport")		\
	X(unknown_qp, "The device has no such QP")					\
	X(qp_state, "The QP is not in a state to receive")				\
	X(wrong_peer, "The addresses or the VLAN are not the connection's")		\
	X(bad_pkey, "The P_Key does not match")						\
	X(bad_qkey, "The Q_Key does not match")						\
	X(not_allowed, "The source is outside the allowed prefixes")			\
	X(no_receive, "No receive was posted for an unreliable message")		\
	X(too_long, "An unreliable message is longer than its receive")			\
	X(no_access, "An unreliable WRITE has a wrong R_Key, right or range")		\
	X(broken_message, "Part of an unreliable message is missing or malformed")	\
	X(stale_response, "A response to nothing that is outstanding")			\
	X(hold_full, "An early packet found no room to wait in")			\
	X(port_down, "The egress program is missing")					\
	X(injected, "A rule of 'tcroce fault' dropped it")				\
	X(failed_trial, "Part of a trial, which shows that the peer's NIC may not segment")	\
	X(forbidden, "The host's firewall or an IPsec policy stops it")

/* Kept per device only. */
#define TCROCE_DEVICE_COUNTERS(X)							\
	X(link_downs, "Times that the port went down")					\
	X(memlock_failures, "Registrations refused by the locked-memory limit")		\
	X(odp_faults, "Pages made present for on-demand paging")			\
	X(odp_invalidations, "On-demand pages taken back by the kernel")		\
	X(odp_prefetches, "Pages made present by ibv_advise_mr")			\
	X(trials, "Trials of whether the NIC may segment IPv4")				\
	X(trials_passed, "Those that the peer found right")				\
	X(full_packets, "Wide or bundled packets, sent or received")			\
	X(other_address, "RoCE frames that came for an address which the device does not have")

#define TCROCE_COUNTER_FIELD(name, help) __aligned_u64 name;
#define TCROCE_DROP_VALUE(name, help) TCROCE_DROP_##name,

struct tcroce_counters {
	TCROCE_COUNTERS(TCROCE_COUNTER_FIELD)
};

struct tcroce_drops {
	TCROCE_DROPS(TCROCE_COUNTER_FIELD)
};

struct tcroce_device_counters {
	TCROCE_DEVICE_COUNTERS(TCROCE_COUNTER_FIELD)
};

/* A reason, less one, indexes struct tcroce_drops as an array. */
enum tcroce_drop {
	TCROCE_KEEP,
	TCROCE_DROPS(TCROCE_DROP_VALUE)
	TCROCE_DROP_END
};

#endif /* TCROCE_COUNTERS_H */
