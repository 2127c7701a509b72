# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The tcroce command.

include ../paths.mk

O ?= $(abspath ../../build/tcroce)
PREFIX ?= /usr
CFLAGS ?= -O2 -g
CLANG ?= clang

FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -iquote ../../bpf/include \
	-Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wmissing-prototypes -DVERSION='"$(or $(VERSION),$(lastword $(file <../packaging/version)))"'
SOURCES := $(filter-out %.bpf.c,$(wildcard *.c check/*.c))
OBJECTS := $(SOURCES:%.c=$(O)/%.o)
LIBDIR := $(DESTDIR)$(PREFIX)/lib/tcroce

all: $(O)/tcroce $(O)/states.bpf.o

$(O)/states.bpf.o: states.bpf.c Makefile | $(O)
	$(CLANG) --target=bpf -O2 -g -Wall -Werror -iquote ../../bpf/include \
		-idirafter /usr/include/$(shell gcc -print-multiarch) -MMD -MP -c -o $@ $<

$(O)/tcroce: $(OBJECTS)
	@CC='$(CC)' sh check-reasons ../../bpf/include/reasons.def
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lbpf -ldw -lmnl $(LDLIBS)

$(O)/%.o: %.c Makefile ../packaging/version | $(O)/check
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O) $(O)/check:
	mkdir -p $@

install: all
	install -D -m 755 $(O)/tcroce $(DESTDIR)$(PREFIX)/sbin/tcroce
	install -D -m 644 $(O)/states.bpf.o $(LIBDIR)/states.bpf.o
	@# "tcroce check" is for users, and on Debian their PATH has no sbin.
	install -d $(DESTDIR)$(PREFIX)/bin
	[ -e $(DESTDIR)$(PREFIX)/bin/tcroce ] || ln -s ../sbin/tcroce $(DESTDIR)$(PREFIX)/bin/tcroce

uninstall:
	rm -f $(DESTDIR)$(PREFIX)/bin/tcroce $(DESTDIR)$(PREFIX)/sbin/tcroce $(LIBDIR)/states.bpf.o
	[ ! -d $(LIBDIR) ] || rmdir --ignore-fail-on-non-empty $(LIBDIR)

.PHONY: all install uninstall

-include $(wildcard $(O)/*.d $(O)/check/*.d)
