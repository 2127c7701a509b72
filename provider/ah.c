// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Address handles. A work request names one by the number that the module gave it. */
#include "provider.h"

struct ibv_ah *tcroce_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct tcroce_ah *ah = calloc(1, sizeof(*ah));
	struct {
		struct ib_uverbs_create_ah_resp core;
		struct tcroce_ah_resp ours;
	} resp = {};
	int err;

	if (!ah)
		return NULL;
	err = ibv_cmd_create_ah(pd, &ah->pub, attr, &resp, sizeof(resp));
	if (err)
		return discard(ah, err);

	ah->number = resp.ours.ah_num;
	return &ah->pub;
}

int tcroce_destroy_ah(struct ibv_ah *ah)
{
	int err = ibv_cmd_destroy_ah(ah);

	if (!err)
		free(ah);
	return err;
}
