/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A process's view of a device, the memory it shares with us, and its domains. */
#ifndef TCROCE_KMOD_CONTEXT_H
#define TCROCE_KMOD_CONTEXT_H

#include "device.h"

struct tcroce_context {
	struct ib_ucontext ibcontext;
	struct mutex lock;	/* areas; nests inside mmap_lock */
	struct xarray areas;	/* by page offset */
	bool native;		/* the provider is ours */
};

/* Zeroed memory, which the context, if there is one, may map. */
struct tcroce_area {
	void *memory;
	struct tcroce_context *context;
	u32 size;
	u32 pgoff;
};

/* The data path compares serials, never pointers: a PD's address can be used again. */
struct tcroce_pd {
	struct ib_pd ibpd;
	u64 serial;
};

struct tcroce_xrcd {
	struct ib_xrcd ibxrcd;
};

static inline struct tcroce_context *to_tcroce_context(struct ib_ucontext *ibcontext)
{
	return container_of(ibcontext, struct tcroce_context, ibcontext);
}

static inline u64 tcroce_pd_serial(const struct ib_pd *ibpd)
{
	return container_of(ibpd, struct tcroce_pd, ibpd)->serial;
}

u64 tcroce_new_serial(void);
struct tcroce_context *tcroce_udata_context(struct ib_udata *udata);
int tcroce_respond_to_user(struct ib_udata *udata, const void *response, size_t size);

int tcroce_area_create(struct tcroce_area *area, struct tcroce_context *context, size_t size,
		       u32 pgoff);
void tcroce_area_destroy(struct tcroce_area *area);
struct tcroce_ring_info tcroce_area_info(const struct tcroce_area *area, u32 start);

int tcroce_alloc_ucontext(struct ib_ucontext *ibcontext, struct ib_udata *udata);
void tcroce_dealloc_ucontext(struct ib_ucontext *ibcontext);
void tcroce_disassociate_ucontext(struct ib_ucontext *ibcontext);
int tcroce_query_ucontext(struct ib_ucontext *ibcontext, struct uverbs_attr_bundle *attrs);
int tcroce_mmap(struct ib_ucontext *ibcontext, struct vm_area_struct *vma);
int tcroce_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int tcroce_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int tcroce_alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);
int tcroce_dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata);

#endif /* TCROCE_KMOD_CONTEXT_H */
