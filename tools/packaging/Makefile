# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What a system needs around the command: manual pages, completion, a unit, udev rules, settings
# and the lab.

include ../paths.mk

PREFIX ?= /usr
ROOT := $(DESTDIR)$(PREFIX)

MAN1 := $(ROOT)/share/man/man1/tcroce-lab.1
MAN4 := $(ROOT)/share/man/man4/tcroce.4
MAN8 := $(ROOT)/share/man/man8/tcroce.8
COMPLETION := $(ROOT)/share/bash-completion/completions/tcroce
UNIT := $(ROOT)/lib/systemd/system/tcroce@.service
# Not in modprobe.d: it takes rdma_rxe away, so the administrator links it there.
DROP_IN := $(ROOT)/share/tcroce/drop-in.conf
POLICY := $(ROOT)/share/tcroce/tcroce.cil
RULES := $(wildcard *.rules)
RULES_DIR := $(ROOT)/lib/udev/rules.d
# The lab comes with the module's source, to build for its guests. "make LAB=" leaves it out.
LAB := yes
LAB_DIR := $(ROOT)/share/tcroce/lab
LAB_FILES := kmod bpf $(addprefix tools/,vm check-paths paths.mk deps deps.list tcroce-lab)

place = mkdir -p $(dir $(2)) && sed 's|@PREFIX@|$(PREFIX)|g' $(1) >$(2) && chmod 644 $(2)

all:

install:
	$(call place,tcroce.4,$(MAN4))
	$(call place,tcroce.8,$(MAN8))
	$(call place,completion.bash,$(COMPLETION))
	$(call place,tcroce@.service,$(UNIT))
	$(call place,drop-in.conf,$(DROP_IN))
	$(call place,tcroce.cil,$(POLICY))
	install -D -m 644 -t $(RULES_DIR) $(RULES)
ifneq ($(LAB),)
	$(call place,tcroce-lab.1,$(MAN1))
	rm -rf $(LAB_DIR)
	mkdir -p $(LAB_DIR) $(ROOT)/bin
	cd ../.. && cp -R --parents $(LAB_FILES) $(LAB_DIR)
	chmod -R u=rwX,go=rX $(LAB_DIR)
	ln -sf ../share/tcroce/lab/tools/tcroce-lab $(ROOT)/bin/tcroce-lab
endif

uninstall:
	rm -rf $(LAB_DIR) $(MAN1) $(ROOT)/bin/tcroce-lab
	rm -f $(MAN4) $(MAN8) $(COMPLETION) $(UNIT) $(DROP_IN) $(POLICY) $(addprefix $(RULES_DIR)/,$(RULES))
	[ ! -d $(dir $(DROP_IN)) ] || rmdir --ignore-fail-on-non-empty $(dir $(DROP_IN))
	[ ! -L $(DESTDIR)/etc/modprobe.d/tcroce.conf ] || rm $(DESTDIR)/etc/modprobe.d/tcroce.conf

.PHONY: all install uninstall
