/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The mistakes that applications make. a asks, and b answers. */
#ifndef MISTAKE_H
#define MISTAKE_H

#include "../../bpf/include/reasons.h"
#include "../verbs/lib/side.h"

/* Gives up after about half a second. */
#define IMPATIENT(...)	SETUP(.timeout = 15, .retry_cnt = 3, __VA_ARGS__)
#define UD(...)		SETUP(.type = IBV_QPT_UD, __VA_ARGS__)
#define UC(...)		SETUP(.type = IBV_QPT_UC, __VA_ARGS__)

#define MISTAKE(name)							\
	static void name(void);						\
	static void __attribute__((constructor)) add_##name(void)	\
	{								\
		add_mistake(#name, name);				\
	}								\
	static void name(void)

extern struct side a, b;
extern int count;
/* For programs that have a corrected twin, which a COUNT of 0 selects. */
#define buggy	count
/* The request that post() sends. */
extern struct ibv_send_wr wr;
extern struct ibv_sge sge;
/* What the reason is to speak of. */
extern uint64_t culprit_address;
extern uint32_t culprit_key;

void add_mistake(const char *name, void (*make)(void));
void open_both(struct setup setup);
void connect_both(void);
void begin(struct setup setup);
void prepare(enum ibv_wr_opcode opcode, uint32_t length);
void post(void);
void receive(uint64_t address, uint32_t length, uint32_t lkey);
void completes(struct side *side, enum ibv_wc_status status, enum tcroce_reason reason);
void ends_in(enum ibv_wc_status status, enum tcroce_reason reason);
void succeeds(void);

#endif /* MISTAKE_H */
