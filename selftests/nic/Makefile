# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
include ../../tools/paths.mk

O ?= $(abspath ../../build/selftests/nic)

# To Kbuild, O is the kernel's own build directory.
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
unexport O

# Kbuild writes beside the sources, so it gets links to them.
all:
	@mkdir -p $(O)
	@ln -sf $(abspath Kbuild $(wildcard *.[ch])) $(O)
	$(MAKE) -C $(KDIR) M=$(O) $(if $(WERROR),W=1) $(if $(SPARSE),C=2) \
		COMPAT_HEADERS=$(abspath ../../kmod/compat/include) modules

.PHONY: all
