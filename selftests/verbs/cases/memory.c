// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Kinds of memory region other than on-demand ones, and changing a region. */
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>

#include "cases.h"

CASE(bad_registrations_are_refused)
{
	size_t page = getpagesize();
	uint8_t *memory = map_memory(2 * page);

	open_pair(SETUP());
	REFUSED(ibv_reg_mr(a.pd, memory, page, IBV_ACCESS_REMOTE_WRITE), EINVAL);
	OK(mprotect(memory, page, PROT_READ));
	OK(munmap(memory + page, page));
	REFUSED(ibv_reg_mr(a.pd, memory, page, IBV_ACCESS_LOCAL_WRITE), EFAULT);
	REFUSED(ibv_reg_mr(a.pd, memory, page + 1, 0), EFAULT);
	EXPECT(ibv_reg_mr(a.pd, memory, page, IBV_ACCESS_REMOTE_READ));
	EXPECT_EQ(ibv_dealloc_pd(a.pd), EBUSY);
}

/* Writes to and reads from @addr by b's key; the bytes must show at @memory, if it is known. */
static void round_trip(uint64_t addr, const uint8_t *memory, uint32_t length)
{
	struct ibv_send_wr *write = request(&a, &b, IBV_WR_RDMA_WRITE, length);
	struct ibv_send_wr *read = request(&a, &b, IBV_WR_RDMA_READ, length);

	fill(a.buf, 2 * length);
	aim(write, addr, b.mr->rkey);
	aim(read, addr, b.mr->rkey);
	read->sg_list->addr += length;
	perform(&a, write, IBV_WC_SUCCESS);
	perform(&a, read, IBV_WC_SUCCESS);
	EXPECT_SAME(a.buf + length, a.buf, length);
	if (memory)
		EXPECT_SAME(memory, a.buf, length);
}

static void expect_no_write(uint64_t addr, uint32_t rkey)
{
	struct ibv_send_wr *wr = request(&a, &b, IBV_WR_RDMA_WRITE, 8);

	aim(wr, addr, rkey);
	perform(&a, wr, IBV_WC_REM_ACCESS_ERR);
	rejoin(&a, &b);
}

CASE(a_region_can_have_any_address)
{
	const uint64_t iova = 0xfedcba9876540000 + 123;

	connect_pair(SETUP());
	b.mr = MADE(ibv_reg_mr_iova(b.pd, b.buf + 123, 100 * KIB, iova, ALL_RIGHTS));
	round_trip(iova + 5, b.buf + 128, 100 * KIB - 5);
	expect_no_write((uintptr_t)b.buf + 128, b.mr->rkey);
}

/* The RDMA core pins one only if it begins inside a page. */
CASE(a_region_may_be_empty)
{
	connect_pair(SETUP());
	for (int on_demand = 0; on_demand < 2; on_demand++) {
		b.mr = MADE(ibv_reg_mr(b.pd, b.buf + 8, 0,
				       ALL_RIGHTS | (on_demand ? IBV_ACCESS_ON_DEMAND : 0)));
		perform(&b, request(&b, &a, IBV_WR_RDMA_WRITE, 0), IBV_WC_SUCCESS);
		expect_no_write((uintptr_t)b.buf + 8, b.mr->rkey);
		OK(ibv_dereg_mr(b.mr));
	}
}

CASE(rereg_changes_rights_pd_and_memory)
{
	uint8_t *moved = map_memory(64 * KIB);

	connect_pair(SETUP());
	OK(ibv_rereg_mr(b.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, IBV_ACCESS_REMOTE_READ));
	transfer(&a, &b, IBV_WR_RDMA_READ, 5000);
	expect_no_write((uintptr_t)b.buf, b.mr->rkey);

	OK(ibv_rereg_mr(b.mr, IBV_REREG_MR_CHANGE_ACCESS | IBV_REREG_MR_CHANGE_PD,
			MADE(ibv_alloc_pd(b.ctx)), NULL, 0, ALL_RIGHTS));
	expect_no_write((uintptr_t)b.buf, b.mr->rkey);

	OK(ibv_rereg_mr(b.mr, IBV_REREG_MR_CHANGE_PD | IBV_REREG_MR_CHANGE_TRANSLATION, b.pd, moved,
			64 * KIB, 0));
	expect_no_write((uintptr_t)b.buf, b.mr->rkey);
	b.buf = moved;
	transfer_all(&a, &b, 5000);
}

CASE(rereg_cannot_make_read_only_pages_writable)
{
	connect_pair(SETUP());
	b.buf = map_memory(64 * KIB);
	OK(mprotect(b.buf, 64 * KIB, PROT_READ));
	use_memory(&b, b.buf, 64 * KIB, IBV_ACCESS_REMOTE_READ);
	EXPECT(ibv_rereg_mr(b.mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, ALL_RIGHTS));
	expect_no_write((uintptr_t)b.buf, b.mr->rkey);
}

static struct ibv_dm *alloc_dm(size_t length)
{
	struct ibv_alloc_dm_attr attr = { .length = length };

	return ibv_alloc_dm(b.ctx, &attr);
}

CASE(device_memory_is_a_region)
{
	const uint32_t size = 70000, offset = 1004, length = 60000;
	struct ibv_dm *dm;

	connect_pair(SETUP());
	dm = MADE(alloc_dm(size));
	memset(b.buf, UNTOUCHED, size);
	OK(ibv_memcpy_from_dm(b.buf, dm, 0, size));
	EXPECT(!b.buf[0] && !memcmp(b.buf, b.buf + 1, size - 1));
	EXPECT_EQ(ibv_memcpy_to_dm(dm, size - 4, b.buf, 8), EFAULT);
	EXPECT_EQ(ibv_memcpy_to_dm(dm, 1, b.buf, 8), EINVAL);
	EXPECT_EQ(ibv_memcpy_from_dm(b.buf, dm, UINT64_MAX, 8), EFAULT);
	REFUSED(ibv_reg_dm_mr(b.pd, dm, offset, size, ALL_RIGHTS | IBV_ACCESS_ZERO_BASED), EINVAL);

	b.mr = MADE(ibv_reg_dm_mr(b.pd, dm, offset, length, ALL_RIGHTS | IBV_ACCESS_ZERO_BASED));
	round_trip(0, NULL, length);
	OK(ibv_memcpy_from_dm(b.buf, dm, offset, length));
	EXPECT_SAME(b.buf, a.buf, length);
	expect_no_write(length - 7, b.mr->rkey);

	EXPECT_EQ(ibv_free_dm(dm), EBUSY);
	OK(ibv_dereg_mr(b.mr));
	OK(ibv_free_dm(dm));
}

CASE(device_memory_runs_out)
{
	struct ibv_dm *all;

	open_pair(SETUP());
	EXPECT(!alloc_dm(0) && !alloc_dm(b.device.max_dm_size + 1));
	all = MADE(alloc_dm(b.device.max_dm_size));
	REFUSED(alloc_dm(8), ENOMEM);
	OK(ibv_free_dm(all));
	EXPECT(alloc_dm(8));
}

/* Returns a dma-buf whose pages are also mapped at *@memory. */
static int make_dmabuf(size_t size, uint8_t **memory)
{
	struct udmabuf_create create = { .memfd = memfd_create("pages", MFD_ALLOW_SEALING),
	.size = size };
	int device = open("/dev/udmabuf", O_RDWR), fd;

	if (device < 0)
		skip("the kernel has no udmabuf");
	OK(ftruncate(create.memfd, size));
	OK(fcntl(create.memfd, F_ADD_SEALS, F_SEAL_SHRINK));
	*memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, create.memfd, 0);
	fd = ioctl(device, UDMABUF_CREATE, &create);
	EXPECT(*memory != MAP_FAILED && fd >= 0);
	return fd;
}

CASE(a_dmabuf_is_a_region)
{
	const uint32_t size = 256 * KIB, offset = 64 * KIB + 24, length = 100000;
	const uint64_t iova = 0x700000000 + offset;
	uint8_t *memory;
	int fd = make_dmabuf(size, &memory);

	connect_pair(SETUP());
	REFUSED(ibv_reg_dmabuf_mr(b.pd, offset, size, iova, fd, ALL_RIGHTS), EINVAL);
	EXPECT(!ibv_reg_dmabuf_mr(b.pd, 0, KIB, 0, STDOUT_FILENO, ALL_RIGHTS));
	b.mr = MADE(ibv_reg_dmabuf_mr(b.pd, offset, length, iova, fd, ALL_RIGHTS));
	close(fd);
	round_trip(iova, memory + offset, length);
	expect_no_write(iova + length - 7, b.mr->rkey);
	OK(ibv_dereg_mr(b.mr));
}
