# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154,SC2034
# The names and the interfaces of a host of the lab.

set_up_names() {
	local n

	echo "$name" >/proc/sys/kernel/hostname
	rm -f /etc/{hosts,resolv.conf}
	: >/etc/resolv.conf
	printf '127.0.0.1 localhost\n::1 localhost\n%s\n' "$host_table" >/etc/hosts
	for ((n = 1; n <= hosts; n++)); do
		names+=${names:+,}host$n
	done
}

# The kernel numbers interfaces by their PCI addresses. The fifth byte of a MAC says which is which.
rename_interfaces() {
	local path mac wanted first='' second=''

	for path in /sys/class/net/eth*; do
		read -r mac <"$path/address"
		case $((16#${mac:12:2})) in
		255) wanted=outside ;;
		"$nic_count") wanted=control ;;
		*) wanted=eth$((16#${mac:12:2})) ;;
		esac
		[[ $wanted != "${path##*/}" ]] || continue
		first+="link set ${path##*/} name new-$wanted"$'\n'
		second+="link set new-$wanted name $wanted"$'\n'
	done
	[[ ! $first ]] || ip -batch - <<<"$first$second"
}

# Prints the commands for one line of "nics". The lab's router does not answer ARP.
set_up_nic() {
	local rail=$1 address=$2 address6=$3 gateway=$6 gateway6=$7

	# The RDMA core cannot solicit a neighbour while the link-local address is tentative.
	echo 0 >"/proc/sys/net/ipv6/conf/eth$rail/accept_dad"
	echo "link set eth$rail mtu $mtu up"
	echo "address add $address/24 dev eth$rail"
	echo "address add $address6/64 dev eth$rail nodad"
	# Scripts find "the" interface by the default route.
	((rail)) || echo "route add default via $gateway"
	[[ $router ]] || return 0
	echo "neighbour add $gateway lladdr $router dev eth$rail"
	echo "neighbour add $gateway6 lladdr $router dev eth$rail"
	echo "route add ${address%.*.*}.0.0/16 via $gateway"
	echo "route add fd77:$rail::/32 via $gateway6"
}

# set_up_helper NAME ADDRESS: an interface that is the lab's own.
set_up_helper() {
	echo 1 >"/proc/sys/net/ipv6/conf/$1/disable_ipv6"
	echo "address add $2/24 scope link dev $1"
	echo "link set $1 up"
}

# listen PORT PROGRAM...: nc ignores SIGCHLD, and what inherited that could not wait for its children.
listen() {
	busybox nc -ll -p "$1" -e /usr/bin/env --default-signal "${@:2}" &
}

set_up_network() {
	local line port=0

	((number == 1)) || forward=
	rename_interfaces
	# Otherwise any NIC answers ARP for the addresses of all.
	if ((nic_count > 1)); then
		echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore
		echo 2 >/proc/sys/net/ipv4/conf/all/arp_announce
	fi
	{
		echo "link set lo up"
		while read -ra line; do
			rails+=("${line[0]}")
			set_up_nic "${line[@]}"
		done <<<"$nics"
		((hosts == 1)) || set_up_helper control "169.254.77.$number"
		[[ ! $forward ]] || set_up_helper outside 169.254.78.15
	} >/run/lab/network
	ip -batch /run/lab/network

	((hosts == 1)) || listen 77 "$guest/serve-host"
	for line in $forward; do
		# shellcheck disable=SC2016 # it is for the host that has the service
		listen $((++port)) /run/lab/enter on-host "${line%:*}" sh -c \
			'busybox nc 127.0.0.1 "$0" || busybox nc "$TCROCE_ADDRESS" "$0"' "${line#*:}" 2>/dev/null
	done
}

# What a device sends to itself never leaves the host, so a copy is put on the link. Its probes,
# which come from a low port, would only be clutter.
show_own_frames() {
	local protocol priority=1

	for protocol in ip ipv6; do
		tc filter add dev "$1" ingress prio $((priority++)) protocol "$protocol" flower \
			src_mac "$(<"/sys/class/net/$1/address")" ip_proto udp src_port 49152-65535 \
			action mirred egress mirror dev "$1" continue
	done
}
