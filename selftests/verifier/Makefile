# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# For the test of how close the programs are to the verifier's limits.

include ../../tools/paths.mk

O ?= $(abspath ../../build/selftests/verifier)
CFLAGS ?= -O1 -g
CLANG ?= clang

.PHONY: all
all: $(O)/count $(O)/deeper.bpf.o

$(O)/count: count.c Makefile
	@mkdir -p $(O)
	$(CC) -std=gnu11 -Wall -Werror $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< -lbpf

$(O)/%.bpf.o: %.bpf.c $(wildcard ../../bpf/*.h ../../bpf/*/*.h) Makefile
	@mkdir -p $(O)
	$(CLANG) --target=bpf -mcpu=v3 -O2 -g -fno-strict-aliasing -iquote ../../bpf \
		-iquote ../../bpf/include -idirafter /usr/include/$(shell gcc -print-multiarch) -c -o $@ $<
