# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
# Hosts a and b across WireGuard, as its how-to page says. Source it after workloads/howto.sh.

cm_takes_tunnels() {
	linux_is_at_least 6.15
}

# From here on, ADDR and IFACE are the tunnel's. With IPV=6 the tunnel itself runs over IPv6.
dig_tunnel() {
	local -A key other=([a]=b [b]=a) inner=([a]=10.99.0.1 [b]=10.99.0.2)
	local -A outer=([a]=${ADDR[a]} [b]=${ADDR[b]})
	local host

	[[ ${IPV-} != 6 ]] || outer=([a]="[${ADDR6[a]}]" [b]="[${ADDR6[b]}]")
	DEV=([a]=far_a [b]=far_b)
	for host in a b; do
		key[$host]=$(follow $host wireguard "Make a key" KEY_FILE=/run/key-$host)
	done
	for host in a b; do
		follow $host wireguard "Bring up the tunnel" KEY_FILE=/run/key-$host \
			"PEER_KEY=${key[${other[$host]}]}" "PEER=${outer[${other[$host]}]}" \
			"INNER=${inner[$host]}"
		defer on $host ip link del wg0
	done
	ADDR=([a]=${inner[a]} [b]=${inner[b]}) IFACE=([a]=wg0 [b]=wg0)
	on a ping -c 1 -w 20 "${ADDR[b]}" >/dev/null
}
