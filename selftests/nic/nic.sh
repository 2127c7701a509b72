# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# Hosts a and b across the model of a NIC. Source it after lib.sh.
. "$TOP/selftests/kverbs/modules.sh"
. "$TOP/selftests/verbs/verbs.sh"

NIC=/sys/module/nic_model/parameters

# plug_in [PARAMETER...]: put nic0 in the namespace a, and nic1 at host b.
plug_in() {
	insmod "$(test_module nic_model)" witness=1 "$@"
	defer rmmod nic_model
	IFACE=([a]=nic0 [b]=nic1)
	add_namespace a
	ip link set nic0 netns a
	if [[ ${PLACE[b]-} != here ]]; then
		add_namespace b
		ip link set nic1 netns b
	fi
}

equip_hosts() {
	local host

	for host in a b; do
		add_addresses "$host"
		add_device "$host"
	done
}

# across_nics [PARAMETER...]: both of those.
across_nics() {
	plug_in "$@"
	equip_hosts
}

# offload FEATURE on|off: at both ends.
offload() {
	on a ethtool -K "${IFACE[a]}" "$@" >/dev/null
	on b ethtool -K "${IFACE[b]}" "$@" >/dev/null
}

# model PARAMETER VALUE: until the case ends.
model() {
	defer sh -c "echo $(<"$NIC/$1") >$NIC/$1"
	echo "$2" >"$NIC/$1"
}

# witnessed COMMAND...: it puts RoCE frames on the cable, and each has the right ICRC.
witnessed() {
	echo 0 | tee "$NIC"/{good_frames,bad_frames,bad_trials} >/dev/null
	"$@"
	expect_eq "$(<$NIC/bad_frames)" 0 "frames with a wrong ICRC"
	(($(<$NIC/good_frames) > 1000)) || fail "only $(<$NIC/good_frames) frames crossed"
}

# rise HOST COUNTER COMMAND...: set RISE to how much the counter rose meanwhile.
rise() {
	local before

	before=$(counter "$1" "$2")
	"${@:3}"
	RISE=$(($(counter "$1" "$2") - before))
}

# offloads HOST FIELD: print what "tcroce status" says of it.
offloads() {
	tcroce status --json "${DEV[$1]}" | jq -r ".devices[0].offloads.$2"
}

verified_traffic() {
	find_ends
	witnessed mix --rounds "${ROUNDS:-2}" "$@"
}
