# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

# These kernels have no Soft-RoCE, so the second guest of a pair boots Debian's.
run-on = selftests/run --kernel $(1) --peer-kernel newest

# What CI boots on the kernels that the quick set does not run on: a little of every part.
short-tests := verifier preemption kernel-verbs 'life-changes:link*' drop-in 'tools-veth:mtu1500*' \
	'storage-quick:nvme*' 'nic:*fixed_id_is*' 'lab-endings:left_over*'

# The checkers make a guest several times slower, so the files that repeat these paths are left out.
debug-tests := allocation-failures verbs verbs-faults kernel-verbs wire-transport wire-recovery \
	fuzz-frames life-changes life-removal net-links net-multicast net-containers preemption \
	nic full-frames storage-quick:nvme reasons-mistakes strict command-upset firewall net-tunnels \
	'check:*_mr' 'check:cache_*' 'check:polls_*' 'check:reads_past*' 'doctor-waiting:*arms*'

arm64-64k-tests := verbs kernel-verbs wire-transport wire-recovery large-pages other-architecture
# perftest reads a counter that 32-bit ARM keeps from user space.
armhf-tests := verbs kernel-verbs builtin 'tools-veth:*ping*' other-architecture

FULL_TARGETS += test-oldest test-newest test-debug $(addprefix test-arch-,compat32 armhf arm64-64k)
.PHONY: test-kernels test-oldest test-newest test-debug test-soak test-arch

test-kernels: deps ## Run a short set on the oldest kernel, the newest, and its real-time flavour
	@selftests/run -j2 --kernel 6.1 builtin $(short-tests)
	@selftests/run -j2 --kernel newest $(short-tests)
	@selftests/run -j2 --kernel newest-rt $(short-tests)

test-oldest: deps ## Run the quick set and the storage workloads on the oldest kernel
	@selftests/run --kernel 6.1
	@selftests/run --kernel 6.1 --full 'storage-link:n[vf]*'

test-newest: deps ## Run the quick set on both flavours of the newest, and the storage workloads
	@selftests/run --kernel newest
	@selftests/run --kernel newest-rt
	@selftests/run -j2 --kernel newest --full 'storage-*' rnbd-paths kernel-selftests \
		persistent-memory life-namespace-race

test-debug: deps ## Run tests on a kernel with KASAN, lockdep, kmemleak and more [TESTS]
	@$(call run-on,debug) -j2 --slow 6 --append sysctl.kernel.hung_task_timeout_secs=720 \
		--last checkers $(or $(TESTS),$(debug-tests))

test-soak: deps ## Keep traffic, loss and change going for an hour on that kernel
	@$(call run-on,debug) -v --slow 6 --append sysctl.kernel.hung_task_timeout_secs=720 \
		--env TCROCE_SOAK_S=3600 --last checkers soak

test-arch: deps ## Run tests on MACHINE=arm64-64k, armhf or compat32 [TESTS]
ifeq ($(MACHINE),compat32)
	@selftests/run $(or $(TESTS),compat32)
else ifneq ($(filter arm64-64k armhf,$(MACHINE)),)
	@tools/deps qemu-system-arm
	@$(call run-on,$(MACHINE)) -j2 --slow 3 $(or $(TESTS),$($(MACHINE)-tests))
else
	@echo "Choose MACHINE=arm64-64k, armhf or compat32." >&2; exit 2
endif

test-arch-%:
	@$(MAKE) --no-print-directory test-arch MACHINE=$*
