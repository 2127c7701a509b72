// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Who owns a buffer: a send buffer is summed at its post and compared later, and AddressSanitizer
 * and Valgrind are told what the device is to fill and what it has filled.
 *
 * A program may reuse a send buffer once the peer has answered, even before it has polled the
 * request's own completion. So all buffers are compared, for the last time, before the program gets
 * any completion that could be such an answer.
 */
#include <stdio.h>
#include <valgrind/memcheck.h>

#include "private.h"

/* These are NULL unless the program has AddressSanitizer. */
void __asan_poison_memory_region(const volatile void *address, size_t size) __attribute__((weak));
void __asan_unpoison_memory_region(const volatile void *address, size_t size) __attribute__((weak));
size_t __asan_get_free_stack(void *address, void **frames, size_t size, int *thread)
	__attribute__((weak));

static LIST_HEAD(, request) uncompared, filling;

void check_registered(void *address, size_t length, int access)
{
	if (access & IBV_ACCESS_LOCAL_WRITE && !(access & IBV_ACCESS_ON_DEMAND))
		VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(address, length);
}

/* A kernel may be built without the call, and a sandbox may forbid it. */
static void warn_if_unreadable(void)
{
	static bool warned;

	if (warned || errno == EFAULT)
		return;
	warned = true;
	fprintf(stderr, "tcroce: send buffers are not checked, because process_vm_readv failed: %m.\n"
			"Use a kernel with CONFIG_CROSS_MEMORY_ATTACH, and let the process make that call.\n");
}

/* Reads through the kernel, because the memory may be gone, or poisoned. */
static bool sum_buffers(const struct request *request, uint64_t *sum)
{
	static uint8_t copy[1 << 16];

	*sum = 0;
	for (int i = 0; i < request->count; i++) {
		for (size_t done = 0; done < request->pieces[i].iov_len; done += sizeof(copy)) {
			size_t length = MIN(sizeof(copy), request->pieces[i].iov_len - done);
			struct iovec from = { request->pieces[i].iov_base + done, length };
			ssize_t got = process_vm_readv(getpid(), &(struct iovec){ copy, length }, 1, &from, 1, 0);

			if (got < 0)
				warn_if_unreadable();
			if (got != (ssize_t)length)
				return false;
			*sum = XXH3_64bits_withSeed(copy, length, *sum);
		}
	}
	return true;
}

bool buffers_overlap(const struct request *a, const struct request *b)
{
	for (const struct iovec *one = a->pieces; one < a->pieces + a->count; one++)
		for (const struct iovec *other = b->pieces; other < b->pieces + b->count; other++)
			if (one->iov_base < other->iov_base + other->iov_len &&
			    other->iov_base < one->iov_base + one->iov_len)
				return true;
	return false;
}

/* Programs often take the answer in the buffer that the question was sent from. */
static bool device_may_have_filled(const struct request *sent)
{
	const struct request *request;

	LIST_FOREACH(request, &filling, in_process)
		if (buffers_overlap(request, sent))
			return true;
	return false;
}

/* Where AddressSanitizer saw the buffer being freed; or NULL. */
static struct stack *freed_at(const struct iovec *piece)
{
	void *frames[CHECK_MAX_FRAMES];
	size_t depth = __asan_get_free_stack ?
		       __asan_get_free_stack(piece->iov_base, frames, ARRAY_SIZE(frames), NULL) : 0;

	return depth ? stack_of(frames, depth) : NULL;
}

static void report_freed(const struct request *request, struct stack *freed)
{
	report_finding(request->ctx, request->qpn, WHY(buffer_freed, request->address, request->wr_id),
		       PLACES([ROLE_SEEN] = stack_here(), [ROLE_FREED] = freed,
			      [ROLE_POSTED] = request->posted));
}

/* The device has used the buffers. Valgrind prints its own account of where one was freed. */
static bool check_allocated(const struct request *request)
{
	for (const struct iovec *piece = request->pieces; piece < request->pieces + request->count; piece++) {
		struct stack *freed = freed_at(piece);

		if (freed || VALGRIND_CHECK_MEM_IS_ADDRESSABLE(piece->iov_base, piece->iov_len)) {
			report_freed(request, freed);
			return false;
		}
	}
	return true;
}

static void unlist(struct request *request)
{
	if (request->listed)
		LIST_REMOVE(request, in_process);
	request->listed = false;
}

static void compare(struct request *request)
{
	uint64_t sum;

	unlist(request);
	if (!check_allocated(request))
		return;
	if (!sum_buffers(request, &sum))
		report_freed(request, NULL);
	else if (sum != request->sum && !device_may_have_filled(request))
		report_finding(request->ctx, request->qpn,
			       WHY(buffer_changed, request->address, request->opcode, request->wr_id),
			       PLACES([ROLE_SEEN] = stack_here(), [ROLE_POSTED] = request->posted));
}

void buffers_compare_all(void)
{
	while (!LIST_EMPTY(&uncompared))
		compare(LIST_FIRST(&uncompared));
}

/* @compared is false for a send buffer that is expected to change. */
void buffers_posted(struct request *request, bool compared)
{
	if (!request->count)
		return;
	if (!request->fills) {
		request->listed = compared && sum_buffers(request, &request->sum);
		if (request->listed)
			LIST_INSERT_HEAD(&uncompared, request, in_process);
		return;
	}

	request->listed = true;
	LIST_INSERT_HEAD(&filling, request, in_process);
	for (const struct iovec *piece = request->pieces; piece < request->pieces + request->count; piece++) {
		/* Marking freed memory would hide that it is. */
		if (__asan_poison_memory_region && !freed_at(piece))
			__asan_poison_memory_region(piece->iov_base, piece->iov_len);
		if (RUNNING_ON_VALGRIND && !VALGRIND_CHECK_MEM_IS_ADDRESSABLE(piece->iov_base, piece->iov_len))
			VALGRIND_MAKE_MEM_UNDEFINED(piece->iov_base, piece->iov_len);
	}
}

/* The buffers are the program's again. */
void buffers_release(struct request *request, bool succeeded)
{
	if (succeeded && request->listed && !request->fills)
		compare(request);
	unlist(request);
	if (!request->fills)
		return;
	if (succeeded)
		check_allocated(request);
	for (const struct iovec *piece = request->pieces; piece < request->pieces + request->count; piece++) {
		if (__asan_unpoison_memory_region && !freed_at(piece))
			__asan_unpoison_memory_region(piece->iov_base, piece->iov_len);
		VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(piece->iov_base, piece->iov_len);
	}
}
