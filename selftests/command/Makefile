# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# For the tests of the tcroce command.

O ?= $(abspath ../../build/selftests/command)
CFLAGS ?= -O1 -g
CLANG ?= clang

.PHONY: all
all: $(O)/mistake $(O)/tcx-first $(O)/other-layout.bpf.o

$(O)/mistake: mistake.c $(wildcard ../verbs/lib/*) Makefile
	@mkdir -p $(O)
	$(CC) -std=gnu11 -Wall -Werror -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DHAS_FLUSH=0 \
		$(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) -libverbs -pthread

$(O)/tcx-first: tcx-first.c Makefile
	@mkdir -p $(O)
	$(CC) -std=gnu11 -Wall -Werror $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< -lbpf

$(O)/%.bpf.o: %.bpf.c $(wildcard ../../bpf/*.h ../../bpf/*/*.h) Makefile
	@mkdir -p $(O)
	$(CLANG) --target=bpf -O2 -g -iquote ../../bpf -iquote ../../bpf/include \
		-idirafter /usr/include/$(shell gcc -print-multiarch) -c -o $@ $<
