// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Registers the calls. Built-in programs need none of this; see compat/builtin/. */
#include "kfuncs.h"

BTF_KFUNCS_START(tcroce_kfuncs)
BTF_ID_FLAGS(func, bpf_tcroce_bind)
BTF_ID_FLAGS(func, bpf_tcroce_cpu_lock, KF_ACQUIRE | KF_RET_NULL)
BTF_ID_FLAGS(func, bpf_tcroce_cpu_unlock, KF_RELEASE)
BTF_ID_FLAGS(func, bpf_tcroce_device)
BTF_ID_FLAGS(func, bpf_tcroce_own_mac)
BTF_ID_FLAGS(func, bpf_tcroce_link_len)
BTF_ID_FLAGS(func, bpf_tcroce_yields)
BTF_ID_FLAGS(func, bpf_tcroce_member)
BTF_ID_FLAGS(func, bpf_tcroce_read)
BTF_ID_FLAGS(func, bpf_tcroce_sum)
BTF_ID_FLAGS(func, bpf_tcroce_claim)
BTF_ID_FLAGS(func, bpf_tcroce_stamp)
BTF_ID_FLAGS(func, bpf_tcroce_delay)
BTF_ID_FLAGS(func, bpf_tcroce_judge)
BTF_ID_FLAGS(func, bpf_tcroce_explain)
BTF_ID_FLAGS(func, bpf_tcroce_settle)
BTF_ID_FLAGS(func, bpf_tcroce_run_begin, KF_ACQUIRE | KF_RET_NULL)
BTF_ID_FLAGS(func, bpf_tcroce_run_end_and_send, KF_RELEASE)
BTF_ID_FLAGS(func, bpf_tcroce_wake)
BTF_ID_FLAGS(func, bpf_tcroce_receive)
BTF_ID_FLAGS(func, bpf_tcroce_respond)
BTF_ID_FLAGS(func, bpf_tcroce_cancel)
BTF_ID_FLAGS(func, bpf_tcroce_control)
BTF_ID_FLAGS(func, bpf_tcroce_refuse)
BTF_ID_FLAGS(func, bpf_tcroce_acked)
BTF_ID_FLAGS(func, bpf_tcroce_take_response)
BTF_ID_FLAGS(func, bpf_tcroce_fail)
BTF_ID_FLAGS(func, bpf_tcroce_peer, KF_RET_NULL)
BTF_ID_FLAGS(func, bpf_tcroce_status)
BTF_ID_FLAGS(func, bpf_tcroce_trace_nak)
BTF_ID_FLAGS(func, bpf_tcroce_resend)
BTF_ID_FLAGS(func, bpf_tcroce_hold)
BTF_ID_FLAGS(func, bpf_tcroce_unhold)
BTF_ID_FLAGS(func, bpf_tcroce_hole)
BTF_ID_FLAGS(func, bpf_tcroce_discard)
BTF_KFUNCS_END(tcroce_kfuncs)

static const struct btf_kfunc_id_set kfunc_set = { .owner = THIS_MODULE, .set = &tcroce_kfuncs };

int tcroce_kfuncs_init(void)
{
	return register_btf_kfunc_id_set(BPF_PROG_TYPE_SCHED_CLS, &kfunc_set);
}

/* The calls go with the module's BTF. */
void tcroce_kfuncs_exit(void)
{
}
