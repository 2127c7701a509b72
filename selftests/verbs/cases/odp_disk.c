// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* On-demand paging from disks, which system/verbs-variants.sh sets up. */
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "cases.h"

#define ON_DEMAND	(ALL_RIGHTS | IBV_ACCESS_ON_DEMAND)
#define SIZE		(256 * KIB)

static int connect_to_file(void)
{
	int fd = open("file", O_RDWR | O_CREAT | O_TRUNC, 0600);

	EXPECT(fd >= 0);
	OK(ftruncate(fd, SIZE));
	connect_pair(SETUP(.rnr_retry = 0, .retry_cnt = 1));
	use_memory(&b, mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), SIZE,
		   ON_DEMAND);
	return fd;
}

/* Writeback cleans the pages, so each WRITE has to dirty them anew. */
CASE(writes_reach_the_disk)
{
	int fd = connect_to_file(), direct = open("file", O_RDONLY | O_DIRECT);
	uint8_t *copy = map_memory(SIZE);

	for (int round = 0; round < 3; round++) {
		fill(a.buf, SIZE);
		perform(&a, request(&a, &b, IBV_WR_RDMA_WRITE, SIZE), IBV_WC_SUCCESS);
		OK(fsync(fd));
		EXPECT_EQ(pread(direct, copy, SIZE, 0), SIZE);
		EXPECT_SAME(copy, a.buf, SIZE);
	}

	OK(madvise(b.buf, SIZE, MADV_DONTNEED));
	OK(posix_fadvise(fd, 0, SIZE, POSIX_FADV_DONTNEED));
	memset(a.buf, 0, SIZE);
	perform(&a, request(&a, &b, IBV_WR_RDMA_READ, SIZE), IBV_WC_SUCCESS);
	EXPECT_SAME(a.buf, copy, SIZE);
}

/* A write fault lasts as long as the filesystem is frozen: here, longer than retry_cnt would. */
CASE(a_slow_fault_stalls_only_its_qp)
{
	int fd = connect_to_file();
	struct side from = a, to = b;

	side_add_cq(&from);
	side_add_qp(&from);
	side_add_qp(&to);
	join(&from, &to);
	use_memory(&from, map_memory(SIZE), SIZE, ON_DEMAND);
	use_memory(&to, map_memory(SIZE), SIZE, ON_DEMAND);
	fill(a.buf, 5000);
	OK(ibv_req_notify_cq(a.cq, 0));

	OK(ioctl(fd, FIFREEZE, 0));
	OK(try_post(&a, request(&a, &b, IBV_WR_RDMA_WRITE, 5000)));
	EXPECT(!becomes_readable(a.channel->fd, 3000));
	transfer_all(&from, &to, 100 * KIB);
	expect_idle(&a);

	OK(ioctl(fd, FITHAW, 0));
	expect(&a, IBV_WC_SUCCESS);
	EXPECT_SAME(b.buf, a.buf, 5000);
}

/* A page of this disk takes a second to read; the retries would last half as long. */
CASE(requests_wait_for_a_slow_disk)
{
	int fd = open("/dev/nullb0", O_RDWR);

	EXPECT(fd >= 0);
	connect_pair(SETUP(.timeout = 14, .rnr_retry = 0));
	use_memory(&b, mmap(NULL, 64 * MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), 64 * MIB,
		   ON_DEMAND);
	OK(madvise(b.buf, 64 * MIB, MADV_RANDOM));
	for (int i = 0; i < 2; i++) {
		b.buf += 16 * MIB;
		perform(&a, request(&a, &b, i ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ, 4 * KIB),
			IBV_WC_SUCCESS);
	}
}
