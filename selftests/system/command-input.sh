#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Bad input to the command gets one message with cause and remedy, and changes nothing.
# packages: jq
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/command/command.sh"

# rejects STATUS REGEX COMMAND...
rejects() {
	local output status=0

	output=$("${@:3}" 2>&1) || status=$?
	expect_eq "$status" "$1" "status of ${*:3} ($output)"
	expect_match "$output" "$2"
	expect_eq "$(grep -c '^tcroce: ' <<<"$output")" 1 "messages in $output"
}

# A refusal comes before the module is loaded, and so before anything else.
refused_early() {
	rejects 1 "$@"
	[[ ! -e /sys/module/tcroce ]]
}

command_line() {
	rejects 2 'no command frob.*tcroce help' tcroce frob
	rejects 2 'no option --frob.*usage: tcroce status' tcroce status --frob
	rejects 2 'no option --json' tcroce add eth9 --json
	rejects 2 'no option -x' tcroce status -x
	rejects 2 'needs an argument' tcroce add
	rejects 2 'needs a value' tcroce stats --qp
	rejects 2 'two is one argument too many' tcroce del one two
	rejects 2 'QP must be a number from 1 to 16777215' tcroce stats --qp 0x1000000
	rejects 2 'interval must be' tcroce top --interval nan
	rejects 2 'must be tcroce or rxe' tcroce add eth9 --type siw
}

add_unsuitable_interfaces() {
	ip -batch - <<-END
		link add slave type dummy
		link add bond type bond
		link add bridge type bridge
		link set slave master bond
		link add link bond name tagged type vlan id 5
		link add monitor type nlmon
	END
	defer ip_on here 'link del monitor' 'link del bridge' 'link del bond' 'link del slave'
}

unsuitable_interfaces() {
	add_unsuitable_interfaces
	refused_early 'no interface eth9.*ip link' tcroce add eth9
	refused_early 'loopback.*Use an Ethernet' tcroce add lo
	refused_early 'monitor is neither Ethernet, nor tun' tcroce add monitor
	refused_early 'bond slave.*tcroce add bond$' tcroce add slave
	refused_early 'VLAN.*tcroce add bond$' tcroce add tagged
	ip link set bond master bridge
	refused_early 'bridge port.*tcroce add bridge$' tcroce add bond
	refused_early 'bond slave.*tcroce add bridge$' tcroce add slave
}

# hidden DIRECTORY COMMAND...
hidden() {
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mount -t tmpfs none "$0" && exec "$@"' "$@"
}

unsuitable_machine() {
	refused_early 'only root.*sudo' setpriv --reuid 65534 tcroce add one
	refused_early 'not installed.*make install' hidden /lib/modules tcroce add one
	refused_early 'not installed.*nor are the headers' hidden /lib/modules tcroce doctor
	mkdir -p /var/lib/tcroce
	defer rm -r /var/lib/tcroce
	printf '%s\n' 'CC qp.o' 'qp.c:7: error: no such member' 'make: Error 1' \
		>"/var/lib/tcroce/$(uname -r).log"
	refused_early 'did not build: qp.c:7: error: no such member.*earlier kernel' \
		hidden /lib/modules tcroce doctor
	refused_early "cannot be a device's name" tcroce add one --name 'a%d'
	refused_early 'no tcroce device x, as the module is not loaded' tcroce del x
	refused_early 'not loaded.*tcroce add' tcroce doctor
	holds '.module_loaded == false and .devices == []' status
	tcroce unload
}

# The module's helper looks for it too, and is outside any mount namespace of ours.
missing_object() {
	mount -t tmpfs none /usr/lib/tcroce
	defer umount /usr/lib/tcroce
	allow_dmesg 'tcroce.bpf.o is missing|make install|cannot attach the BPF programs'
	rejects 1 'tcroce.bpf.o is missing.*make install' tcroce add one
	nothing_of_ours_on here one
}

second_add() {
	tcroce add one
	rejects 1 'one has the working device tcroce0 already.*tcroce del' tcroce add one
	rejects 1 'one has the device tcroce0 already' tcroce add one --name other
	rejects 1 'named tcroce0 exists already.*--name' tcroce add two --name tcroce0
	nothing_of_ours_on here two
	holds '[.devices[] | .name, .ready] == ["tcroce0", true]' status
}

rdma_link_add() {
	local iface

	add_unsuitable_interfaces
	ip link set bond master bridge
	for iface in lo monitor slave tagged bond; do
		refuses 'Invalid argument' rdma link add wrong type tcroce netdev "$iface"
		nothing_of_ours_on here "$iface"
	done
	rdma link add right type tcroce netdev two
	defer tcroce del right
	refuses 'File exists' rdma link add again type tcroce netdev two
}

tc_in_the_way() {
	tc qdisc add dev two ingress
	rejects 1 'has an ingress qdisc.*tc qdisc del dev two ingress' tcroce add two
	expect_match "$(tc qdisc show dev two ingress)" '^qdisc ingress'
	expect_eq "$(tc filter show dev two ingress)" ""
	tc qdisc del dev two ingress

	tc qdisc add dev two clsact
	defer tc qdisc del dev two clsact
	tc filter add dev two egress prio 4791 matchall action continue
	rejects 1 'cannot add a filter at priority 4791 on two.*tc filter show' tcroce add two
	expect_eq "$(tc filter show dev two ingress)" ""
	expect_match "$(tc filter show dev two egress)" matchall
}

beside_soft_roce() {
	modprobe rdma_rxe 2>/dev/null || skip "this kernel has no Soft-RoCE"
	defer rmmod rdma_rxe
	rdma link add soft type rxe netdev two
	defer rdma link del soft
	rejects 1 'software RoCE device already.*rdma link del soft' tcroce add two
	nothing_of_ours_on here two
}

unknown_things() {
	local command

	tcroce status one >/dev/null 2>&1 || tcroce add one
	for command in del set allow status stats top metrics trace doctor fault\ {drop,list}; do
		# shellcheck disable=SC2086
		rejects 1 'no tcroce device nine.*tcroce status' tcroce $command nine
	done
	for command in stats trace 'fault drop'; do
		# shellcheck disable=SC2086
		rejects 1 'no QP 77 on tcroce0.*tcroce stats' tcroce $command one --qp 77
	done
	rejects 2 'recovery must be on or off' tcroce set one congestion off recovery maybe
	holds '.devices[0].settings.congestion' status
	rejects 2 'not a prefix' tcroce allow one 10.0.0.0/8 10.0.0/8
	rejects 2 'from 0 to 32' tcroce allow one 10.0.0.0/33
	expect_eq "$(tcroce allow one)" any
	rejects 2 'no opcode UD_ACK' tcroce fault drop one --opcode UD_ACK
	rejects 2 'probability must be' tcroce fault drop one --probability 5
	expect_eq "$(tcroce fault list)" ""
	programs_are_built_in || rejects 1 'not a BPF object' tcroce reload /etc/hosts
}

add_veth here one here two
ip address add 10.77.0.1/24 dev one
check command_line command_line
check unsuitable_interfaces unsuitable_interfaces
check unsuitable_machine unsuitable_machine
check missing_object missing_object
check second_add second_add
check rdma_link_add rdma_link_add
check tc_in_the_way tc_in_the_way
check beside_soft_roce beside_soft_roce
check unknown_things unknown_things
finish
