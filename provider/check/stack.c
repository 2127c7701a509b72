// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Backtraces. They are only addresses here; the command looks up their functions and lines. */
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include "private.h"

#define OWN_FRAMES	8	/* at most, between the program's call and ours */

static void *stacks;

static int by_frames(const void *a, const void *b)
{
	const struct stack *first = a, *second = b;

	return first->depth - second->depth ?:
	       memcmp(first->frames, second->frames, first->depth * sizeof(void *));
}

static void fill(struct stack *stack, void *const *frames, int depth)
{
	*stack = (struct stack){};
	for (int i = 0; i < depth && stack->depth < CHECK_MAX_FRAMES; i++)
		if ((const char *)frames[i] < __ehdr_start || (const char *)frames[i] >= __etext)
			stack->frames[stack->depth++] = frames[i];
}

/* Needs no lock and no memory, and so serves a process that is crashing. */
void stack_capture(struct stack *stack)
{
	void *frames[OWN_FRAMES + CHECK_MAX_FRAMES];

	fill(stack, frames, backtrace(frames, ARRAY_SIZE(frames)));
}

/* Drops a handler's frames. The next is the interrupted instruction, and not a return address. */
void stack_before_signal(struct stack *stack, const void *trampoline)
{
	for (int i = 1; i < stack->depth; i++) {
		if (stack->frames[i - 1] != trampoline)
			continue;
		stack->depth -= i;
		memmove(stack->frames, stack->frames + i, stack->depth * sizeof(void *));
		stack->frames[0]++;
		return;
	}
}

static struct stack *intern(const struct stack *stack)
{
	struct stack **found = allocated(tsearch(stack, &stacks, by_frames));

	if (*found == stack)
		*found = memcpy(allocated(malloc(sizeof(*stack))), stack, sizeof(*stack));
	return *found;
}

struct stack *stack_of(void *const *frames, int depth)
{
	struct stack stack;

	fill(&stack, frames, depth);
	return intern(&stack);
}

/* NULL outside "tcroce check", where nobody would read it. */
struct stack *stack_here(void)
{
	struct stack stack;

	if (!checking)
		return NULL;
	stack_capture(&stack);
	return stack.depth ? intern(&stack) : NULL;
}

/* Writes the frames as plan.h describes them, as far as they fit. Returns their size. */
size_t stack_write(const struct stack *stack, enum frame_role role, uint8_t *to, size_t room)
{
	char program[PATH_MAX] = "";
	size_t used = 0;

	if (!stack || readlink("/proc/self/exe", program, sizeof(program) - 1) < 0)
		return 0;
	for (int i = 0; i < stack->depth; i++) {
		struct check_frame frame = { .role = role };
		struct link_map *library;
		const char *path;
		Dl_info info;

		if (!dladdr1(stack->frames[i], &info, (void **)&library, RTLD_DL_LINKMAP))
			continue;
		frame.offset = (uintptr_t)stack->frames[i] - library->l_addr;
		path = *library->l_name ? library->l_name : program;
		if (sizeof(frame) + strlen(path) >= room - used)
			break;
		memcpy(to + used, &frame, sizeof(frame));
		used = (uint8_t *)stpcpy((char *)to + used + sizeof(frame), path) + 1 - to;
	}
	return used;
}
