# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
include ../tools/paths.mk

O ?= $(abspath ../build/kmod)
KDIR ?= /lib/modules/$(shell uname -r)/build
RELEASE = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(KDIR)/include/generated/utsrelease.h)
INSTALLED = $(DESTDIR)/lib/modules/$(RELEASE)/updates/tcroce.ko
CHECKS = $(if $(WERROR),W=1 KCFLAGS=-Werror) \
	 $(if $(SPARSE),C=2 CF="-Wsparse-error -Wno-context" TCROCE_APART=y)
SOURCES = Kbuild $(wildcard *.[ch] */*.[ch] */*/*.[ch])
SETTINGS = $(KDIR) $(RELEASE) $(WERROR) $(SPARSE) $(TCROCE_BUILTIN)

# To Kbuild, O is the kernel's own build directory.
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
unexport O

all: $(O)/tcroce.ko

$(O)/settings: FORCE
	@mkdir -p $(O) && echo '$(SETTINGS)' | cmp -s - $@ || echo '$(SETTINGS)' >$@

# Kbuild writes beside the sources, so it gets links to them. Without BTF the programs would not
# find the kfuncs, unless they are built in; and Kbuild leaves it out silently.
$(O)/tcroce.ko: $(SOURCES) $(O)/settings \
		$(wildcard compat/* compat/*/*/*.h ../bpf/*.[ch] ../bpf/*/*.h ../bpf/*/*.def $(KDIR)/Module.symvers)
	@cp -rsf $(abspath $(filter-out Makefile,$(wildcard *))) $(O)/
	+@shadow=$$(sh compat/with-btf $(KDIR) $(RELEASE) $(abspath $(O))/headers-with-btf) && \
	$(MAKE) --no-print-directory -C $${shadow:-$(KDIR)} $${shadow:+KBUILD_OUTPUT=$$shadow} \
		M=$(abspath $(O)) TCROCE_TOP=$(abspath ..) $(CHECKS) modules
	@readelf -WSs $@ | grep -qE '\.BTF | tcroce_ingress$$' || { rm $@; \
		echo "error: tcroce.ko got no BTF. Install pahole, and build again."; exit 1; } >&2
	@touch $@

install: all
	install -D -m 644 $(O)/tcroce.ko $(INSTALLED)
	$(if $(DESTDIR),,depmod $(RELEASE))

uninstall:
	rm -f $(INSTALLED)
	$(if $(DESTDIR),,depmod $(RELEASE))

.PHONY: all install uninstall FORCE
