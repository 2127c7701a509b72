# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

.PHONY: bench bench-crc
bench: deps ## Compare tcroce with Soft-RoCE, SoftiWARP and TCP [KERNEL, BENCH="rows and options"]
	@set -f; tools/bench/run $(BENCH)

bench-crc: ## Time the CRC routines beside ISA-L's, on this x86-64 CPU
	@tools/deps build libisal-dev
	@$(MAKE) -s -C tools/bench O=$(BUILD)/bench $(BUILD)/bench/crc
	@$(BUILD)/bench/crc
