# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

.PHONY: bench
bench: deps ## Compare tcroce with Soft-RoCE and TCP [BENCH="rows and options"]
	@set -f; tools/bench/run $(BENCH)
