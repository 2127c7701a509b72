# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#
# The libibverbs provider. It is built for the one release of rdma-core that the
# compiler finds, or for the one under VERBS_PREFIX.

O ?= $(abspath ../build/provider)
PREFIX ?= /usr
SYSCONFDIR ?= /etc
CFLAGS ?= -O2 -g

ifdef VERBS_PREFIX
verbs_lib := $(realpath $(VERBS_PREFIX)/lib/libibverbs.so)
verbs_cppflags := -isystem $(VERBS_PREFIX)/include
else
verbs_lib := $(realpath $(shell $(CC) $(CFLAGS) -print-file-name=libibverbs.so))
endif

ifeq ($(verbs_lib),)
$(error libibverbs.so was not found. Install libibverbs-dev, or set VERBS_PREFIX)
endif

# The file is libibverbs.so.1.MINOR.RELEASE.PATCH, and one export ends in the private ABI's number.
verbs_release := $(word 5,$(subst ., ,$(notdir $(verbs_lib))))
verbs_abi := $(shell readelf -W --dyn-syms $(verbs_lib) | \
		     sed -n 's/.* verbs_register_driver_\([0-9]*\).*/\1/p')

library := libtcroce-rdmav$(verbs_abi).so
objects := $(patsubst %.c,$(O)/%.o,$(wildcard *.c))

# libibverbs looks beside its own providers. Anywhere else, it has to be told the path.
ifeq ($(PREFIX),/usr)
PROVIDER_DIR ?= $(dir $(verbs_lib))libibverbs
driver := tcroce
else
PROVIDER_DIR ?= $(PREFIX)/lib/libibverbs
driver := $(PROVIDER_DIR)/libtcroce
endif

flags := -std=gnu11 -fPIC -fvisibility=hidden -Wall -Wextra -Wno-unused-parameter \
	 -Wmissing-prototypes -Wno-gnu-variable-sized-type-not-at-end -Werror \
	 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(verbs_cppflags) \
	 -DVERBS_RELEASE=$(or $(verbs_release),0) -DVERBS_ABI=$(or $(verbs_abi),0) \
	 $(CPPFLAGS) $(CFLAGS)

.PHONY: all objects install uninstall
all: $(O)/$(library)
objects: $(objects)

$(O)/$(library): $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ $^ $(verbs_lib) -pthread -ldl

$(O)/%.o: %.c $(wildcard *.h) ../kmod/abi.h Makefile $(O)/for-$(verbs_release)
	$(CC) $(flags) -c -o $@ $<

# An upgrade of rdma-core rebuilds everything, whatever the dates of its files.
$(O)/for-$(verbs_release):
	mkdir -p $(O)
	rm -f $(O)/for-* $(O)/*.so
	touch $@

install: all
	install -D -m 644 $(O)/$(library) $(DESTDIR)$(PROVIDER_DIR)/$(library)
	install -d $(DESTDIR)$(SYSCONFDIR)/libibverbs.d
	echo 'driver $(driver)' >$(DESTDIR)$(SYSCONFDIR)/libibverbs.d/tcroce.driver

uninstall:
	rm -f $(DESTDIR)$(PROVIDER_DIR)/libtcroce-rdmav*.so
	rm -f $(DESTDIR)$(SYSCONFDIR)/libibverbs.d/tcroce.driver
