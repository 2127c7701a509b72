// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* For a module loaded with odp=0. */
#include "cases.h"

CASE(is_neither_advertised_nor_allowed)
{
	const struct ibv_odp_caps none = {};

	connect_pair(SETUP());
	EXPECT_SAME(&a.device.odp_caps, &none,
		    offsetof(struct ibv_odp_caps,
			     per_transport_caps) + sizeof(none.per_transport_caps));
	EXPECT_EQ(a.device.xrc_odp_caps, 0);
	REFUSED(ibv_reg_mr(a.pd, a.buf, KIB, IBV_ACCESS_ON_DEMAND), EOPNOTSUPP);
	REFUSED(ibv_reg_mr(a.pd, NULL, SIZE_MAX, IBV_ACCESS_ON_DEMAND), EOPNOTSUPP);
	transfer_all(&a, &b, 5000);
}
