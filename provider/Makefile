# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# The libibverbs provider: one library for every release of rdma-core that release.c knows.

include ../tools/paths.mk

O ?= $(abspath ../build/provider)
PREFIX ?= /usr
SYSCONFDIR ?= /etc
PROVIDER_DIR ?= $(PREFIX)/lib/tcroce/provider
CFLAGS ?= -O2 -g

# libibverbs puts the number of its private ABI in the name that it looks for.
known := $(patsubst %,libtcroce-rdmav%.so, \
		    $(sort $(shell sed -n 's/.*"verbs_register_driver_\([0-9]*\)".*/\1/p' release.c)))
later := $(shell seq -f libtcroce-rdmav%g.so \
		 $$(($$(sed -n 's/^.define NEWEST_RELEASE//p' release.h) + 1)) 99)
objects := $(patsubst %.c,$(O)/%.o,$(filter-out unknown.c,$(wildcard *.c check/*.c)))

verbs_lib := $(realpath $(shell $(CC) $(CFLAGS) -print-file-name=libibverbs.so))
flags := -std=gnu11 -fPIC -fvisibility=hidden -Wall -Wextra -Wno-unused-parameter \
	 -Wmissing-prototypes -Wno-gnu-variable-sized-type-not-at-end -Werror \
	 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	 -DBUILT_WITH_RELEASE=$(or $(word 5,$(subst ., ,$(notdir $(verbs_lib)))),0) \
	 $(CPPFLAGS) $(CFLAGS)
link = $(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ -Wl,--no-as-needed $^ -Wl,--as-needed -pthread -ldl
name = cd $(1) && $(foreach name,$(known),ln -sf libtcroce.so $(name) &&) \
	$(foreach name,$(later),ln -sf unknown.so $(name) &&) true

.PHONY: all objects install uninstall
all: $(O)/libtcroce.so $(O)/unknown.so
objects: $(objects)

# Linked with the real libibverbs, the provider would ask for that release's symbol versions.
$(O)/empty.so: | $(O)
	$(CC) $(CFLAGS) -shared -Wl,-soname,libibverbs.so.1 -o $@ -x c /dev/null

$(O)/libtcroce.so: $(objects) $(O)/empty.so
	$(link)
	$(call name,$(O))

$(O)/unknown.so: $(O)/unknown.o $(O)/which.o $(O)/empty.so
	$(link)

$(O)/%.o: %.c $(wildcard *.h check/*.h) ../kmod/abi.h $(wildcard ../bpf/include/*) Makefile | $(O)/check
	$(CC) $(flags) -c -o $@ $<

$(O) $(O)/check:
	mkdir -p $@

install: all
	install -D -m 644 -t $(DESTDIR)$(PROVIDER_DIR) $(O)/libtcroce.so $(O)/unknown.so
	$(call name,$(DESTDIR)$(PROVIDER_DIR))
	install -d $(DESTDIR)$(SYSCONFDIR)/libibverbs.d
	echo 'driver $(PROVIDER_DIR)/libtcroce' >$(DESTDIR)$(SYSCONFDIR)/libibverbs.d/tcroce.driver

uninstall:
	rm -f $(addprefix $(DESTDIR)$(PROVIDER_DIR)/,libtcroce*.so unknown.so)
	rm -f $(DESTDIR)$(SYSCONFDIR)/libibverbs.d/tcroce.driver
	[ ! -d $(DESTDIR)$(PROVIDER_DIR) ] || rmdir --ignore-fail-on-non-empty $(DESTDIR)$(PROVIDER_DIR)
