// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Address handles. */
#include "private.h"

static int tcroce_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct tcroce_destination *destination = to_tcroce_ah(ibah)->destination;

	tcroce_table_remove(&destination->slot);
	kfree_rcu(destination, rcu);
	tcroce_quota_return(ibah->device, QUOTA_AH, !!ibah->pd->uobject);
	return 0;
}

static int tcroce_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			    struct ib_udata *udata)
{
	gfp_t gfp = init->flags & RDMA_CREATE_AH_SLEEPABLE ? GFP_KERNEL_ACCOUNT : GFP_ATOMIC;
	struct tcroce_destination *destination;
	struct tcroce_ah_resp response = {};
	int err;

	err = tcroce_quota_take(ibah->device, QUOTA_AH, !!ibah->pd->uobject);
	if (err)
		return err;
	destination = kzalloc(sizeof(*destination), gfp);
	if (!destination) {
		tcroce_quota_return(ibah->device, QUOTA_AH, !!ibah->pd->uobject);
		return -ENOMEM;
	}
	to_tcroce_ah(ibah)->destination = destination;
	destination->pd = tcroce_pd_serial(ibah->pd);

	err = tcroce_av_from_attr(to_tcroce_dev(ibah->device), &destination->av, init->ah_attr) ?:
	      tcroce_table_add(KIND_AH, &destination->slot, gfp);
	response.ah_num = destination->slot.id;
	err = err ?: tcroce_tell_user(udata, &response, sizeof(response));
	if (err)
		tcroce_destroy_ah(ibah, 0);
	return err;
}

static int tcroce_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	tcroce_av_to_attr(&to_tcroce_ah(ibah)->destination->av, attr);
	return 0;
}

const struct ib_device_ops tcroce_ah_ops = {
	.create_ah = tcroce_create_ah,
	.create_user_ah = tcroce_create_ah,
	.destroy_ah = tcroce_destroy_ah,
	.query_ah = tcroce_query_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, tcroce_ah, ibah),
};
