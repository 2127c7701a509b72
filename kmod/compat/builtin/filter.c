// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * A TC classifier that runs the compiled-in programs, where cls_bpf would run
 * the loaded ones. Being a filter, it sees the same frames at the same point,
 * takes its turn among other filters, and pins the module while it is attached.
 *
 * It has no options and no state, so a priority holds one filter, whose handle
 * is kept in the private pointer. RTNL protects that.
 */
#include <net/pkt_cls.h>

#include "kfuncs/kfuncs.h"

static int tcroce_filter_classify(struct sk_buff *skb, const struct tcf_proto *tp,
				  struct tcf_result *res)
{
	bool at_ingress = skb_at_tc_ingress(skb);
	struct tcroce_builtin_context ctx;
	int verdict;

	/* The programs have their maps from then on. Pairs with the release in env.c. */
	if (!smp_load_acquire(&tcroce_builtin_ready))
		return TC_ACT_UNSPEC;

	/* Both programs expect a frame to begin with its Ethernet header. */
	if (at_ingress)
		__skb_push(skb, skb->mac_len);

	ctx.skb = skb;
	ctx.view = (struct __sk_buff) {
		.len = skb->len,
		.protocol = (__force u16)skb->protocol,
		.ifindex = skb->dev->ifindex,
		.gso_size = skb_shinfo(skb)->gso_size,
		.pkt_type = skb->pkt_type,
		.mark = skb->mark,
		.vlan_proto = (__force u16)skb->vlan_proto,
		.vlan_present = skb_vlan_tag_present(skb),
		.vlan_tci = skb_vlan_tag_get(skb),
	};
	verdict = at_ingress ? tcroce_ingress(&ctx.view) : tcroce_egress(&ctx.view);

	skb->mark = ctx.view.mark;
	if (at_ingress)
		__skb_pull(skb, skb->mac_len);
	return verdict;
}

static u32 tcroce_filter_handle(const struct tcf_proto *tp)
{
	return (unsigned long)tp->data;
}

static int tcroce_filter_init(struct tcf_proto *tp)
{
	return 0;
}

static void tcroce_filter_destroy(struct tcf_proto *tp, bool rtnl_held,
				  struct netlink_ext_ack *extack)
{
}

static void *tcroce_filter_get(struct tcf_proto *tp, u32 handle)
{
	return handle && handle == tcroce_filter_handle(tp) ? tp : NULL;
}

static int tcroce_filter_change(struct net *net, struct sk_buff *request, struct tcf_proto *tp,
				unsigned long base, u32 handle, struct nlattr **tca, void **filter,
				u32 flags, struct netlink_ext_ack *extack)
{
	struct Qdisc *qdisc = tp->chain->block->q;	/* NULL if shared, which only clsact's can be */

	/* Under a queueing qdisc, a frame would be neither where nor when the programs expect. */
	if (qdisc && !(qdisc->flags & TCQ_F_INGRESS)) {
		NL_SET_ERR_MSG_MOD(extack, "Attach the filter to a clsact qdisc");
		return -EOPNOTSUPP;
	}
	if (!*filter && tcroce_filter_handle(tp)) {
		NL_SET_ERR_MSG_MOD(extack, "This priority has the filter already");
		return -EEXIST;
	}
	tp->data = (void *)(unsigned long)(handle ?: 1);
	*filter = tp;
	return 0;
}

static int tcroce_filter_delete(struct tcf_proto *tp, void *filter, bool *last, bool rtnl_held,
				struct netlink_ext_ack *extack)
{
	*last = true;
	return 0;
}

static void tcroce_filter_walk(struct tcf_proto *tp, struct tcf_walker *walker, bool rtnl_held)
{
	if (tcroce_filter_handle(tp))
		tc_cls_stats_dump(tp, walker, tp);
}

static int tcroce_filter_dump(struct net *net, struct tcf_proto *tp, void *filter,
			      struct sk_buff *reply, struct tcmsg *tcm, bool rtnl_held)
{
	tcm->tcm_handle = tcroce_filter_handle(tp);
	return reply->len;
}

static struct tcf_proto_ops tcroce_filter_ops __read_mostly = {
	.kind		= "tcroce",
	.owner		= THIS_MODULE,
	.classify	= tcroce_filter_classify,
	.init		= tcroce_filter_init,
	.destroy	= tcroce_filter_destroy,
	.get		= tcroce_filter_get,
	.change		= tcroce_filter_change,
	.delete		= tcroce_filter_delete,
	.walk		= tcroce_filter_walk,
	.dump		= tcroce_filter_dump,
};

int tcroce_kfuncs_init(void)
{
	return register_tcf_proto_ops(&tcroce_filter_ops);
}

void tcroce_kfuncs_exit(void)
{
	unregister_tcf_proto_ops(&tcroce_filter_ops);
	tcroce_builtin_exit();
}
