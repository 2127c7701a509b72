# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
include ../tools/paths.mk

O ?= $(abspath ../build/bpf)
PREFIX ?= /usr
CLANG ?= clang

# The object is the same for every little-endian machine; it needs only <asm/types.h>.
BPF_CFLAGS = --target=bpf -mcpu=v3 -O2 -g -fno-strict-aliasing -Wall -Wextra -Werror \
	     -Wno-unused-parameter -Wno-missing-field-initializers -iquote include \
	     -idirafter /usr/include/$(shell gcc -print-multiarch) -ffile-prefix-map=$(CURDIR)=bpf
OBJECT = $(DESTDIR)$(PREFIX)/lib/tcroce/tcroce.bpf.o

all: $(O)/tcroce.bpf.o

$(O)/tcroce.bpf.o: tcroce.bpf.c $(wildcard *.h */*.h */*.def) Makefile
	@mkdir -p $(O)
	$(CLANG) $(BPF_CFLAGS) -c $< -o $@

install: all
	install -D -m 644 $(O)/tcroce.bpf.o $(OBJECT)

uninstall:
	rm -f $(OBJECT)
	-rmdir --ignore-fail-on-non-empty $(dir $(OBJECT))

.PHONY: all install uninstall
