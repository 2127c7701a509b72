# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

include ../../tools/paths.mk

O ?= $(abspath ../../build/selftests/mistakes)
CFLAGS ?= -O1 -g

.PHONY: all
all: $(O)/mistake

# The tests that need this one build it.
$(O)/mistake-asan: CFLAGS += -fsanitize=address

$(O)/mistake $(O)/mistake-asan: $(wildcard *.[ch] ../verbs/lib/* ../../bpf/include/* ../../kmod/abi.h) Makefile
	@mkdir -p $(O)
	$(CC) -std=gnu11 -Wall -Werror -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DHAS_FLUSH=0 \
		$(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -libverbs -pthread
