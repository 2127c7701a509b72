// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Asynchronous events on purpose, for this process alone.
 *
 * A program may wait for events on the kernel's own descriptor, so only a real event can wake it.
 * The carrier of an event is a hidden QP with an SRQ, which reports LAST_WQE_REACHED when it is moved
 * to ERR. libibverbs shows us each event before the program gets it, and then we rewrite that one.
 */
#include <stdio.h>

#include "private.h"

struct carrier {
	LIST_ENTRY(carrier) link;
	struct ibv_context *ctx;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct ibv_qp *qp;
	enum ibv_event_type type;
	struct ibv_qp *subject;		/* of a QP's event */
};

bool port_is_down, device_is_dead;

static LIST_HEAD(, carrier) carriers;

/* Linux has no step from RESET to ERR. */
static int move_to_error(struct ibv_qp *qp)
{
	if (qp->state == IBV_QPS_RESET)
		tcroce_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_INIT, .port_num = 1 },
				 IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
				 (qp->qp_type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
	return tcroce_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = IBV_QPS_ERR }, IBV_QP_STATE);
}

static bool launch(struct carrier *carrier)
{
	struct ibv_qp_init_attr attr = { .qp_context = carrier, .qp_type = IBV_QPT_RC };

	carrier->pd = tcroce_alloc_pd(carrier->ctx);
	carrier->cq = carrier->pd ? tcroce_create_cq(carrier->ctx, 1, NULL, 0) : NULL;
	carrier->srq = carrier->cq ?
		       tcroce_create_srq(carrier->pd, &(struct ibv_srq_init_attr){ .attr.max_wr = 1 }) : NULL;
	attr.send_cq = carrier->cq;
	attr.recv_cq = carrier->cq;
	attr.srq = carrier->srq;
	carrier->qp = carrier->srq ? tcroce_create_qp(carrier->pd, &attr) : NULL;
	return carrier->qp && !move_to_error(carrier->qp);
}

/* What the event announces happens too. */
static void take_effect(struct ibv_qp *qp, enum ibv_event_type type)
{
	struct object *object;

	if (type == IBV_EVENT_PORT_ERR || type == IBV_EVENT_PORT_ACTIVE)
		__atomic_store_n(&port_is_down, type == IBV_EVENT_PORT_ERR, __ATOMIC_RELAXED);
	if (type == IBV_EVENT_QP_FATAL)
		move_to_error(qp);
	if (type != IBV_EVENT_DEVICE_FATAL)
		return;
	device_is_dead = true;
	LIST_FOREACH(object, &objects, link)
		if (object->kind == VERB_create_qp && !object->inherited)
			move_to_error(object->pub);
}

void event_raise(struct ibv_qp *qp, enum ibv_event_type type)
{
	struct carrier *carrier = allocated(calloc(1, sizeof(*carrier)));

	carrier->ctx = qp->context;
	carrier->type = type;
	carrier->subject = type == IBV_EVENT_QP_FATAL ? qp : NULL;
	LIST_INSERT_HEAD(&carriers, carrier, link);
	take_effect(qp, type);
	if (!launch(carrier))
		fprintf(stderr, "tcroce: cannot raise the event that --fail asks for: %m.\n");
}

/* Destroying a QP waits until this count equals that of the events which the kernel has given for it. */
static void count_acknowledged(struct ibv_qp *qp, int change)
{
	pthread_mutex_lock(&qp->mutex);
	qp->events_completed += change;
	pthread_cond_signal(&qp->cond);
	pthread_mutex_unlock(&qp->mutex);
}

/* Needs no lock, because the carrier cannot be destroyed until its event has been acknowledged. */
void event_rewrite(struct ibv_context *ctx, struct ibv_async_event *event)
{
	struct ibv_qp *qp = event->element.qp;
	struct carrier *carrier;

	if (event->event_type != IBV_EVENT_QP_LAST_WQE_REACHED || to_qp(qp)->checked)
		return;
	carrier = qp->qp_context;
	*event = (struct ibv_async_event){ .element.qp = carrier->subject, .event_type = carrier->type };
	if (carrier->subject)
		count_acknowledged(carrier->subject, -1);	/* the program will make up for it */
	else if (carrier->type != IBV_EVENT_DEVICE_FATAL)
		event->element.port_num = 1;
	count_acknowledged(qp, 1);
}

static struct carrier *take_carrier(struct ibv_context *ctx, struct ibv_qp *qp)
{
	struct carrier *carrier;

	check_lock();
	LIST_FOREACH(carrier, &carriers, link)
		if (carrier->ctx == ctx && (!qp || carrier->subject == qp))
			break;
	if (carrier)
		LIST_REMOVE(carrier, link);
	check_unlock();
	return carrier;
}

/* Before @qp is destroyed, or with NULL before the context is. Unread events go with their carriers. */
void events_drop(struct ibv_context *ctx, struct ibv_qp *qp)
{
	struct carrier *carrier;

	while ((carrier = take_carrier(ctx, qp))) {
		if (carrier->qp)
			tcroce_destroy_qp(carrier->qp);
		if (carrier->srq)
			tcroce_destroy_srq(carrier->srq);
		if (carrier->cq)
			tcroce_destroy_cq(carrier->cq);
		if (carrier->pd)
			tcroce_dealloc_pd(carrier->pd);
		free(carrier);
	}
}
