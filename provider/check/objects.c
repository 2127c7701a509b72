// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The objects that the program has made in strict contexts. */
#include "private.h"

struct objects objects;

static void *by_address_tree, *by_number_tree;

static int by_address(const void *a, const void *b)
{
	const struct object *first = a, *second = b;

	return (first->pub > second->pub) - (first->pub < second->pub);
}

/* The numbers of QPs and keys are unique among all of the module's devices. */
static int by_number(const void *a, const void *b)
{
	const struct object *first = a, *second = b;

	return (int)first->kind - (int)second->kind ?:
	       (first->number > second->number) - (first->number < second->number);
}

struct object *object_find(const void *pub)
{
	struct object **found = tfind(&(struct object){ .pub = (void *)pub }, &by_address_tree,
				      by_address);

	return found ? *found : NULL;
}

struct object *object_numbered(enum tcroce_verb kind, uint32_t number)
{
	struct object **found = tfind(&(struct object){ .kind = kind, .number = number },
				      &by_number_tree, by_number);

	return found ? *found : NULL;
}

/* How many of a kind the context has, or is making. */
uint64_t *object_count(struct ibv_context *ctx, enum tcroce_verb kind)
{
	return &to_context(ctx)->object_counts[kind];
}

/* Fill in the rest, and then link it. */
struct object *object_add(struct ibv_context *ctx, enum tcroce_verb kind, void *pub)
{
	struct object *object = allocated(calloc(1, sizeof(*object)));

	object->pub = pub;
	object->kind = kind;
	object->ctx = ctx;
	object->created = stack_here();
	TAILQ_INIT(&object->sends);
	TAILQ_INIT(&object->receives);
	return object;
}

void object_link(struct object *object)
{
	allocated(tsearch(object, &by_address_tree, by_address));
	if (object->number)
		allocated(tsearch(object, &by_number_tree, by_number));
	LIST_INSERT_HEAD(&objects, object, link);
}

void object_unlink(struct object *object)
{
	tdelete(object, &by_address_tree, by_address);
	if (object_numbered(object->kind, object->number) == object)
		tdelete(object, &by_number_tree, by_number);
	LIST_REMOVE(object, link);
}

/* For one that has been unlinked. */
void object_free(struct object *object)
{
	requests_drop(object);
	--*object_count(object->ctx, object->kind);
	free(object);
}

/* A context is being closed, and its objects go with it. With NULL, the process is ending. */
void objects_left(struct ibv_context *ctx)
{
	for (struct object *object = LIST_FIRST(&objects), *next; object; object = next) {
		next = LIST_NEXT(object, link);
		if (ctx && object->ctx != ctx)
			continue;
		if (!object->inherited)
			report_finding(object->ctx, 0, WHY(left_at_exit, object->kind),
				       PLACES([ROLE_CREATED] = object->created));
		if (ctx) {
			object_unlink(object);
			object_free(object);
		}
	}
}
