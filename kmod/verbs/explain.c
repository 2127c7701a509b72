// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Reasons, to and from a provider: a process says why it was refused, and hears what befell it. */
#include "private.h"

#define UVERBS_MODULE_NAME tcroce
#include <rdma/uverbs_named_ioctl.h>
#include <rdma/uverbs_std_types.h>

static int UVERBS_HANDLER(TCROCE_METHOD_TELL)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	struct tcroce_why why;
	int err;

	err = PTR_ERR_OR_ZERO(context) ?: uverbs_copy_from(&why, attrs, TCROCE_ATTR_REASON);
	if (!err)
		tcroce_record_told(to_tcroce_dev(context->device), &why);
	return err;
}

static int UVERBS_HANDLER(TCROCE_METHOD_HEAR)(struct uverbs_attr_bundle *attrs)
{
	struct tcroce_record record;

	if (!tcroce_record_untold(&record))
		return -ENOENT;
	return uverbs_copy_to(attrs, TCROCE_ATTR_REASON, &record, sizeof(record));
}

DECLARE_UVERBS_NAMED_METHOD(TCROCE_METHOD_TELL,
			    UVERBS_ATTR_PTR_IN(TCROCE_ATTR_REASON,
					       UVERBS_ATTR_TYPE(struct tcroce_why), UA_MANDATORY));
DECLARE_UVERBS_NAMED_METHOD(TCROCE_METHOD_HEAR,
			    UVERBS_ATTR_PTR_OUT(TCROCE_ATTR_REASON,
						UVERBS_ATTR_TYPE(struct tcroce_record), UA_MANDATORY));
ADD_UVERBS_METHODS(tcroce_methods, UVERBS_OBJECT_DEVICE, &UVERBS_METHOD(TCROCE_METHOD_TELL),
		   &UVERBS_METHOD(TCROCE_METHOD_HEAR));

const struct uapi_definition tcroce_uapi[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &tcroce_methods),
	{}
};
