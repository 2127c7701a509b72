# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The tcroce command.

O ?= $(abspath ../../build/tcroce)
PREFIX ?= /usr
CFLAGS ?= -O2 -g

FLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -iquote ../../bpf \
	-Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers \
	-Wmissing-prototypes
SOURCES := $(filter-out %.bpf.c,$(wildcard *.c))
OBJECTS := $(SOURCES:%.c=$(O)/%.o)

all: $(O)/tcroce

$(O)/tcroce: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lbpf -lmnl $(LDLIBS)

$(O)/%.o: %.c Makefile | $(O)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O):
	mkdir -p $@

install: all
	install -D -m 755 $(O)/tcroce $(DESTDIR)$(PREFIX)/sbin/tcroce

uninstall:
	rm -f $(DESTDIR)$(PREFIX)/sbin/tcroce

.PHONY: all install uninstall

-include $(wildcard $(O)/*.d)
