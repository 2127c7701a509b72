# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What this kernel lacks of the newest, for compat.h. Distributions backport, so each interface
# is looked for in the headers and no version number is read.

# has HEADER,PATTERN. The pattern may span lines; "." stands for a bracket, which make counts.
has = $(shell grep -qszE '$(strip $(2))' $(addprefix $(srctree)/include/,$(1)) && echo y)
# lacks NAME,HEADER,PATTERN
lacks = $(if $(call has,$(2),$(3)),,-DLACKS_$(1))

lacking := \
	$(call lacks,SPINLOCK_BH_GUARD,	linux/spinlock.h,	GUARD_1.spinlock_bh) \
	$(call lacks,NESTED_BH_LOCK,	linux/local_lock.h,	local_lock_nested_bh) \
	$(call lacks,HRTIMER_SETUP,	linux/hrtimer.h,	void hrtimer_setup.struct) \
	$(call lacks,BH_WORKQUEUE,	linux/workqueue.h,	system_bh_wq) \
	$(call lacks,DEFAULT_WORKQUEUE,	linux/workqueue.h,	system_dfl_wq) \
	$(call lacks,QUOTED_NAMESPACE,	linux/module.h,		import_ns. ns.) \
	$(call lacks,SHORT_STRSCPY,	linux/string.h,		define strscpy.dst. src. \.\.\.) \
	$(call lacks,STRING_ATTRIBUTE,	linux/device.h,		DEVICE_STRING_ATTR_RO) \
	$(call lacks,VM_FLAGS_SET,	linux/mm.h,		void vm_flags_set) \
	$(call lacks,DMA_BUF_UNLOCKED,	linux/dma-buf.h,	dma_buf_vmap_unlocked) \
	$(call lacks,SHORT_GET_USER_PAGES, linux/mm.h,		\
		long get_user_pages_remote[^;]*\*\*pages.\s*int \*locked) \
	$(call lacks,MAP_RECORD,	linux/bpf.h,		struct btf_record \*record;) \
	$(call lacks,KFUNC_ATTRIBUTE,	linux/btf.h,		define __bpf_kfunc ) \
	$(call lacks,KFUNC_SETS,	linux/btf_ids.h,	BTF_KFUNCS_START) \
	$(call lacks,BPF_NET_CONTEXT,	linux/filter.h,		bpf_net_ctx_get_ri) \
	$(call lacks,UNREADABLE_FRAGMENTS, linux/skbuff.h,	skb_frags_readable) \
	$(call lacks,GSO_IPV4_MAX_SIZE,	linux/netdevice.h,	gso_ipv4_max_size) \
	$(call lacks,INET_FLAGS,	net/inet_sock.h,	INET_FLAGS_FREEBIND) \
	$(call lacks,GRO_IN_VRF,	net/gro.h,		inet_get_iif_sdif) \
	$(call lacks,DEVICE_WITH_NET,	rdma/ib_verbs.h,	ib_alloc_device_with_net) \
	$(call lacks,REPORT_PORT_EVENT,	rdma/ib_verbs.h,	report_port_event) \
	$(call lacks,RESIZE_USER_CQ,	rdma/ib_verbs.h,	resize_user_cq) \
	$(call lacks,REGISTERED_EVENT_HANDLER, rdma/ib_verbs.h,	registered_event_handler) \
	$(call lacks,UMEM_GET_VA,	rdma/ib_umem.h,		ib_umem_get_va.struct ib_device) \
	$(call lacks,VIRT_DMA_TO_PTR,	rdma/ib_verbs.h,	ib_virt_dma_to_ptr) \
	$(call lacks,FLUSH,		rdma/ib_verbs.h,	IB_DEVICE_FLUSH_GLOBAL) \
	$(call lacks,ATOMIC_WRITE,	rdma/ib_verbs.h,	IB_DEVICE_ATOMIC_WRITE) \
	$(call lacks,ODP_FLUSH,		rdma/ib_verbs.h,	IB_ODP_SUPPORT_FLUSH) \
	$(call lacks,DMA_HANDLES,	rdma/ib_verbs.h,	\*reg_user_mr.[^;]*ib_dmah) \
	$(call lacks,DMABUF_ATTRIBUTES,	rdma/ib_verbs.h,	\*reg_user_mr_dmabuf[^;]*uverbs_attr_bundle) \
	$(call lacks,UNSIGNED_CQE,	rdma/ib_verbs.h,	\*resize_[a-z_]*cq.[^;]*unsigned int cqe) \
	$(call lacks,CQ_ATTRIBUTES,	rdma/ib_verbs.h,	\*create_cq[^;]*uverbs_attr_bundle)

compat-flags := -include $(src)/compat/compat.h -idirafter $(src)/compat/include $(lacking) \
		-Wno-declaration-after-statement
compat-objects := $(if $(filter -DLACKS_BH_WORKQUEUE,$(lacking)),compat/bh_work.o)

# Before these existed, each user of the vector unit named the flags itself.
CC_FLAGS_FPU ?= -msse -msse2 $(call cc-option,-mhard-float)
CC_FLAGS_NO_FPU ?= -msoft-float

# Why the programs have to be compiled into the module; empty if the kernel can run them safely.
# A verifier that checks a loop's callback only once also lets a program pass NULL to a kfunc, or
# release a lock twice. Without resolve_btfids, Kbuild cannot tell the verifier about our kfuncs.
jit-calls-kfuncs := $(and $(CONFIG_BPF_JIT),$(or $(CONFIG_X86),$(CONFIG_ARM64),$(CONFIG_PPC), \
		      $(CONFIG_S390),$(CONFIG_LOONGARCH),$(CONFIG_ARCH_RV64I)))
why-builtin := $(strip $(or \
	$(if $(jit-calls-kfuncs),,the kernel has no BPF JIT that can call a module), \
	$(if $(CONFIG_DEBUG_INFO_BTF_MODULES),,the kernel has no BTF for modules), \
	$(if $(CONFIG_NET_CLS_BPF),,the kernel has no BPF filter for TC), \
	$(if $(call has,linux/bpf_verifier.h,callback_unroll_depth),, \
		the BPF verifier of this kernel does not check loops safely), \
	$(if $(wildcard $(objtree)/tools/bpf/resolve_btfids/resolve_btfids),, \
		the kernel headers come without resolve_btfids), \
	$(if $(filter y,$(TCROCE_BUILTIN)),it was built with TCROCE_BUILTIN=y)))

include $(src)/compat/needs.mk
