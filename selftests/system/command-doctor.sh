#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Each fault is provoked, and the doctor names it and its remedy.
# timeout: 300
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"

_diagnosed() {
	! tcroce doctor >"$TMP/doctor" && [[ $(<"$TMP/doctor") =~ $1 ]]
}

# diagnoses REGEX: it waits, as packets and probes may still be on their way.
diagnoses() {
	(WAIT=20 wait_for _diagnosed "$1") || { cat "$TMP/doctor"; return 1; }
	cat "$TMP/doctor"
}

# provoked KIND REGEX: @a and @b stand for the two QPs.
provoked() {
	local words=$2

	renew_devices
	mistake "$1"
	words=${words//@a/"tcroce_a QP $QP_A of mistake.${MISTAKE_PID}[^:]*"}
	diagnoses "${words//@b/"tcroce_b QP $QP_B of mistake.${MISTAKE_PID}[^:]*"}"
}

healthy() {
	start_between ib_write_bw -s 4096 --run_infinitely
	expect_eq "$(tcroce doctor)" $'tcroce_a: all is well.\ntcroce_b: all is well.'
}

provider() {
	local built=(/usr/lib/*/libibverbs/libtcroce-rdmav*.so)

	mv "${built[0]}" "$TMP/provider"
	defer mv "$TMP/provider" "${built[0]}"
	diagnoses 'provider is missing.*make install'
	cp "$TMP/provider" "${built[0]%rdmav*}rdmav25.so"
	defer rm "${built[0]%rdmav*}rdmav25.so"
	diagnoses 'built for another libibverbs: its interface is 25.*Build and install'
}

filter_removed() {
	on b tc filter del dev eth0 egress
	defer on b tcroce add eth0
	diagnoses 'tcroce_b: the egress filter is missing.*ip netns exec b tcroce add eth0'
}

filter_shadowed() {
	tc filter add dev eth0 "$1" prio 7 matchall action pass
	defer tc filter del dev eth0 "$1" prio 7
	diagnoses "$1 filter on eth0 is shadowed by a matchall filter.*del dev eth0 $1 prio 7"
}

link_down() {
	ip link set eth0 down
	defer ip link set eth0 up
	diagnoses 'eth0 is down.*ip link set eth0 up.*tcroce_b: the link eth0 has no carrier'
}

no_address() {
	ip link add bare type dummy
	defer ip link del bare
	ip_on a 'link set bare addrgenmode none' 'link set bare up'
	tcroce add bare --name bare
	diagnoses 'bare has no IP address.*ip address add'
}

gid_not_held() {
	ip address add 10.77.0.9/32 dev eth0
	ENDS[0]=${DEV[a]}:$(gid_index a 10.77.0.9)
	mistake none
	ip address del 10.77.0.9/32 dev eth0
	diagnoses "QP $QP_A .*10.77.0.9, an address that eth0 does not hold.*which is 10.77.0.1"
}

path_mtu() {
	renew_devices
	mistake none
	ip link set eth0 mtu 1500
	defer ip link set eth0 mtu 9000
	diagnoses "QP $QP_A .*path MTU of 4096 does not fit in the link MTU of 1500.*mtu 4160"
}

icrc_errors() {
	renew_devices
	tcroce fault corrupt tcroce_a --direction tx --nth 1
	mistake none
	tcroce fault clear
	diagnoses 'tcroce_b: ICRC errors in 1 of.*NAT'
}

low_memlock() {
	renew_devices
	ulimit -S -l 8192
	tcroce doctor
	ulimit -S -l 64
	refuses ibv_reg_mr setpriv --bounding-set -ipc_lock "$MISTAKE" none "${ENDS[@]}"
	ulimit -S -l 8192
	diagnoses 'ulimit -l" is low at 8192 KiB;.* refused so far: 1.*memlock unlimited'
}

near_and_far 9000
find_ends
check healthy healthy
check gid_not_held gid_not_held
check path_mtu path_mtu
check silent_peer provoked silent_peer '@a: the peer, QP .* at 10.77.0.2, is silent.*4791'
check dead_peer provoked dead_peer '@a: the peer, QP .* is silent'
check psn_ahead provoked psn_ahead '@b: the starting PSNs differ: it expects 5000,.* sent 900000'
check psn_behind provoked psn_behind '@a: the starting PSNs differ.*@b: the starting PSNs.*rq_psn'
check no_receive provoked no_receive '@a: the peer.* no receives.*@b: it has no rec.*post_recv'
check no_receive_uc provoked no_receive_uc '@b: it has no receives posted, and has dropped 1'
check rnr_exceeded provoked rnr_exceeded '@a: the peer.* has no receives posted'
check bad_rkey provoked bad_rkey '@a: the peer refused.*bad rkey.*@b: it refused.*grant remote'
check icrc_errors icrc_errors
check low_memlock low_memlock
check provider provider
check no_address no_address
check filter_removed filter_removed
check ingress_shadowed filter_shadowed ingress
check egress_shadowed filter_shadowed egress
check link_down link_down
finish
