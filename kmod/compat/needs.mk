# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What tcroce needs of a kernel and has no stand-in for. Linux 6.1.79 has all these interfaces.

need-option = $(if $(CONFIG_$(1)),,CONFIG_$(1);)
# need WHAT,HEADER,PATTERN
need = $(if $(call has,$(2),$(3)),,$(strip $(1));)

missing := $(strip \
	$(foreach option,INFINIBAND_USER_ACCESS INFINIBAND_VIRT_DMA BPF_SYSCALL NET_CLS_ACT \
		  NET_SCH_INGRESS,$(call need-option,$(option))) \
	$(call need,lock guards,		linux/spinlock.h,	DEFINE_LOCK_GUARD_1) \
	$(call need,netdev_hold,		linux/netdevice.h,	void netdev_hold) \
	$(call need,get_random_u32_above,	linux/random.h,		get_random_u32_above) \
	$(call need,map_lookup_percpu_elem,	linux/bpf.h,		map_lookup_percpu_elem) \
	$(call need,iosys_map,			linux/dma-buf.h,	struct iosys_map) \
	$(call need,kernel_cap_flags,		rdma/ib_verbs.h,	kernel_cap_flags))

# "make clean" reads no configuration.
ifneq ($(and $(CONFIG_MODULES),$(missing)),)
$(error error: Linux $(KERNELRELEASE) lacks what tcroce needs: $(missing) boot a kernel that has it, or \
	use tools/tcroce-lab, which runs your command in a VM with its own kernel)
endif
