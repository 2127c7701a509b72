/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Locks, timers, memory and the driver core. */
#include <linux/device.h>
#include <linux/dma-buf.h>
#include <linux/hrtimer.h>
#include <linux/local_lock.h>
#include <linux/mm.h>
#include <linux/module.h>

#ifdef LACKS_SPINLOCK_BH_GUARD
DEFINE_LOCK_GUARD_1(spinlock_bh, spinlock_t, spin_lock_bh(_T->lock), spin_unlock_bh(_T->lock))
#endif

/* In such a kernel, disabling BH excludes other tasks on this CPU even with PREEMPT_RT. */
#ifdef LACKS_NESTED_BH_LOCK
#define local_lock_nested_bh(lock)	lockdep_assert_once(softirq_count())
#define local_unlock_nested_bh(lock)	lockdep_assert_once(softirq_count())
#endif

#ifdef LACKS_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#ifdef LACKS_DEFAULT_WORKQUEUE
#define system_dfl_wq		system_unbound_wq
#endif

#ifdef LACKS_QUOTED_NAMESPACE
#undef MODULE_IMPORT_NS
#define MODULE_IMPORT_NS(ns)	MODULE_INFO(import_ns, ns)
#endif

/* The kernel's headers pass three arguments, and we pass two. */
#ifdef LACKS_SHORT_STRSCPY
#define strscpy(to, from, ...)			compat_strscpy(to, from, ##__VA_ARGS__, sizeof(to))
#define compat_strscpy(to, from, size, ...)	(strscpy)(to, from, size)
#endif

#ifdef LACKS_STRING_ATTRIBUTE
static inline ssize_t compat_show_string(struct device *device, struct device_attribute *attr,
					 char *buffer)
{
	return sysfs_emit(buffer, "%s\n",
			  (char *)container_of(attr, struct dev_ext_attribute, attr)->var);
}

#define DEVICE_STRING_ATTR_RO(name, mode, text)		\
	struct dev_ext_attribute dev_attr_##name = { __ATTR(name, mode, compat_show_string, NULL), text }
#endif

#ifdef LACKS_VM_FLAGS_SET
#define vm_flags_set(vma, flags)	((vma)->vm_flags |= (flags))
#endif

#ifdef LACKS_SHORT_GET_USER_PAGES
#define get_user_pages_remote(mm, start, count, flags, pages, locked) \
	get_user_pages_remote(mm, start, count, flags, pages, NULL, locked)
#endif

/* In such a kernel the plain functions need no lock from their caller. */
#ifdef LACKS_DMA_BUF_UNLOCKED
#define dma_buf_vmap_unlocked		dma_buf_vmap
#define dma_buf_vunmap_unlocked		dma_buf_vunmap
#endif

#ifndef struct_size_t
#define struct_size_t(type, member, count)	struct_size((type *)NULL, member, count)
#endif

#ifndef __uninitialized
#define __uninitialized		__attribute__((__uninitialized__))
#endif
