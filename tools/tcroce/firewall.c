// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The host's firewall, as tcroce doctor needs to know it.
 *
 * The module knows the hook at which a packet was stopped, but not the rule. A packet has to
 * pass every chain on a hook, so the commands given here open each of them.
 */
#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>

#include "firewall.h"
#include "netlink.h"
#include "netns.h"
#include "text.h"
#include "util.h"

struct chain {
	char table[NFT_NAME_MAXLEN], name[NFT_NAME_MAXLEN];
	enum tcroce_stop hook;		/* STOP_NONE unless it is a base chain */
	__u8 family;
	bool nat;
};

struct chains {
	struct chain *all;
	size_t count;
};

/* The commands so far, and the flow that they are for. */
struct opening {
	FILE *out;
	const struct tcroce_why *why;
	__u32 netns;
	bool in, ipv4;
};

static enum tcroce_stop hook_of(__u8 family, __u32 number)
{
	static const __u8 netdev[] = { STOP_INGRESS, STOP_EGRESS };
	static const __u8 inet[] = {
		STOP_PREROUTING, STOP_INPUT, STOP_NONE, STOP_OUTPUT, STOP_POSTROUTING, STOP_INGRESS,
	};

	if (family == NFPROTO_NETDEV)
		return number < ARRAY_SIZE(netdev) ? netdev[number] : STOP_NONE;
	if (family != NFPROTO_INET && family != NFPROTO_IPV4 && family != NFPROTO_IPV6)
		return STOP_NONE;
	return number < ARRAY_SIZE(inet) ? inet[number] : STOP_NONE;
}

static int on_chain(const struct nlmsghdr *msg, void *arg)
{
	const struct nfgenmsg *header = mnl_nlmsg_get_payload(msg);
	const struct nlattr *hook = netlink_attr(msg, sizeof(*header), NFTA_CHAIN_HOOK);
	struct chains *chains = arg;
	struct chain *chain = append(chains->all, chains->count);
	char type[16];

	netlink_string(netlink_attr(msg, sizeof(*header), NFTA_CHAIN_TABLE), chain->table,
		       sizeof(chain->table));
	netlink_string(netlink_attr(msg, sizeof(*header), NFTA_CHAIN_NAME), chain->name,
		       sizeof(chain->name));
	netlink_string(netlink_attr(msg, sizeof(*header), NFTA_CHAIN_TYPE), type, sizeof(type));
	chain->family = header->nfgen_family;
	chain->nat = !strcmp(type, "nat");
	if (hook)
		chain->hook = hook_of(chain->family,
				      ntohl(netlink_u32(netlink_nested(hook, NFTA_HOOK_HOOKNUM))));
	return MNL_CB_OK;
}

static int list_chains(void *chains)
{
	struct nlmsghdr *request = netlink_start(NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETCHAIN,
						 NLM_F_DUMP);

	mnl_nlmsg_put_extra_header(request, sizeof(struct nfgenmsg));
	return netlink_talk(NETLINK_NETFILTER, request, on_chain, chains);
}

bool firewall_has_egress_chain(const struct device *dev)
{
	struct chains chains = {};
	bool found = false;

	netns_call(dev->entry.netns, list_chains, &chains);
	for_each(chain, chains.all, chains.count)
		found |= chain->hook == STOP_EGRESS;
	free(chains.all);
	return found;
}

static FILE *next_command(const struct opening *opening)
{
	fprintf(opening->out, "%s%s", ftell(opening->out) ? "; " : "", netns_prefix(opening->netns));
	return opening->out;
}

static void put_iptables(const struct opening *opening, const char *table, const char *chain)
{
	fprintf(next_command(opening), "ip%stables -t %s -I %s -%c %s -p udp --dport 4791 -j ACCEPT",
		opening->ipv4 ? "" : "6", table, chain, opening->in ? 's' : 'd',
		gid_text(&opening->why->peer));
}

static void put_nft(const struct opening *opening, const struct chain *chain)
{
	const char *ip = opening->ipv4 ? "ip" : "ip6";
	FILE *out = next_command(opening);

	fprintf(out, "nft insert rule %s %s %s %s %caddr %s udp dport 4791 accept",
		chain->family == NFPROTO_NETDEV ? "netdev" : chain->family == NFPROTO_INET ? "inet" : ip,
		quoted(chain->table), quoted(chain->name), ip, opening->in ? 's' : 'd',
		gid_text(&opening->why->peer));
}

/* iptables keeps its rules in nftables, in tables that nft should leave alone. */
static bool belongs_to_iptables(const struct chain *chain)
{
	static const char *const tables[] = { "filter", "mangle", "nat", "raw", "security" };

	for_each(table, tables, ARRAY_SIZE(tables))
		if (!strcmp(chain->table, *table))
			return isupper((unsigned char)*chain->name) &&
			       (chain->family == NFPROTO_IPV4 || chain->family == NFPROTO_IPV6);
	return false;
}

static bool has_ufw(const struct chains *chains)
{
	for_each(chain, chains->all, chains->count)
		if (!strcmp(chain->name, "ufw-user-input"))
			return true;
	return false;
}

static void open_chain(const struct opening *opening, const struct chain *chain, bool ufw)
{
	const char *peer = gid_text(&opening->why->peer);

	if (!strcmp(chain->table, "firewalld") && chain->hook == STOP_INPUT)
		fputs("firewall-cmd --add-port=4791/udp", next_command(opening));
	else if (!belongs_to_iptables(chain))
		put_nft(opening, chain);
	else if (ufw && !strcmp(chain->table, "filter"))
		fprintf(next_command(opening), "ufw prepend allow %s proto udp from %s to %s port 4791",
			opening->in ? "in" : "out", opening->in ? peer : "any",
			opening->in ? "any" : peer);
	else
		put_iptables(opening, chain->table, chain->name);
}

static void open_hook(const struct opening *opening, enum tcroce_stop hook)
{
	static const char *const legacy[][2] = {
		[STOP_PREROUTING] = { "raw", "PREROUTING" }, [STOP_INPUT] = { "filter", "INPUT" },
		[STOP_OUTPUT] = { "filter", "OUTPUT" }, [STOP_POSTROUTING] = { "mangle", "POSTROUTING" },
	};
	__u8 other_family = opening->ipv4 ? NFPROTO_IPV6 : NFPROTO_IPV4;
	struct chains chains = {};

	netns_call(opening->netns, list_chains, &chains);
	/* A NAT chain stops a flow only by changing its destination. */
	for_each(chain, chains.all, chains.count)
		if (chain->hook == hook && chain->family != other_family &&
		    (!chain->nat || hook == STOP_PREROUTING || hook == STOP_OUTPUT))
			open_chain(opening, chain, has_ufw(&chains));
	free(chains.all);

	/* The chains of iptables-legacy cannot be listed this way, and a user may list none. */
	if (!ftell(opening->out) && hook < ARRAY_SIZE(legacy) && *legacy[hook])
		put_iptables(opening, legacy[hook][0], legacy[hook][1]);
}

/* A policy without a template lets packets pass in clear. The lowest priority wins. */
static void exempt_from_ipsec(const struct opening *opening)
{
	const struct tcroce_gid *local = (const void *)opening->why->value, *peer = &opening->why->peer;

	for (int in = 0; in < 2; in++)
		fprintf(next_command(opening),
			"ip xfrm policy add src %s dst %s proto udp dport 4791 dir %s priority 0",
			gid_text(in ? peer : local), gid_text(in ? local : peer), in ? "in" : "out");
}

char *firewall_opening(const struct device *dev, const struct tcroce_why *why)
{
	struct opening opening = {
		.why = why,
		.netns = dev->entry.netns,
		.in = why->reason == REASON_firewall_in,
		.ipv4 = gid_is_ipv4(&why->peer),
	};
	char *text = NULL;
	size_t size = 0;

	if (!opening.in && why->reason != REASON_firewall_out && why->reason != REASON_ipsec)
		return NULL;
	opening.out = open_memstream(&text, &size);
	if (!opening.out)
		return NULL;
	if (why->reason == REASON_ipsec)
		exempt_from_ipsec(&opening);
	else
		open_hook(&opening, why->value[WHY_AT(firewall_in, hook)]);
	fclose(opening.out);
	if (size)
		return text;
	free(text);
	return NULL;
}
