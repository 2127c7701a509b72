# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
O ?= $(abspath ../build/kmod)
KDIR ?= /lib/modules/$(shell uname -r)/build
RELEASE = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(KDIR)/include/generated/utsrelease.h)
INSTALLED = $(DESTDIR)/lib/modules/$(RELEASE)/updates/tcroce.ko
CHECKS = $(if $(WERROR),W=1 KCFLAGS=-Werror) $(if $(SPARSE),C=2 CF="-Wsparse-error -Wno-context")
SOURCES = Kbuild $(wildcard *.c *.h)
SETTINGS = $(KDIR) $(RELEASE) $(WERROR) $(SPARSE) $(TCROCE_BUILTIN)

all: $(O)/tcroce.ko

$(O)/settings: FORCE
	@mkdir -p $(O) && echo '$(SETTINGS)' | cmp -s - $@ || echo '$(SETTINGS)' >$@

# Kbuild writes beside the sources, so it gets links to them. Without pahole or a vmlinux it
# leaves out the BTF silently, and the programs would not find the kfuncs, unless built in.
$(O)/tcroce.ko: $(SOURCES) $(wildcard ../bpf/*.[ch] $(KDIR)/Module.symvers) $(O)/settings
	@ln -sf $(abspath $(SOURCES)) $(O)/
	+@$(MAKE) --no-print-directory -C $(KDIR) M=$(abspath $(O)) O= TCROCE_TOP=$(abspath ..) \
		$(CHECKS) modules
	@readelf -WSs $(O)/tcroce.ko | grep -qE '\.BTF | tcroce_ingress$$' || { rm $(O)/tcroce.ko; \
		echo "tcroce.ko got no BTF. Install pahole, and build for a kernel that has"; \
		echo "CONFIG_DEBUG_INFO_BTF_MODULES=y. If $(KDIR)"; \
		echo "has no vmlinux, copy /sys/kernel/btf/vmlinux there from that kernel."; \
		exit 1; } >&2
	@touch $@

install: all
	install -D -m 644 $(O)/tcroce.ko $(INSTALLED)
	$(if $(DESTDIR),,depmod $(RELEASE))

uninstall:
	rm -f $(INSTALLED)
	$(if $(DESTDIR),,depmod $(RELEASE))

.PHONY: all install uninstall FORCE
