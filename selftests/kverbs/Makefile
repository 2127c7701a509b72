# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
O ?= $(abspath ../../build/selftests/kverbs)

# Before Linux 6.13, Kbuild puts its output beside the sources; so it is given links to them.
all:
	@mkdir -p $(O)
	@ln -sf $(abspath Kbuild $(wildcard *.[ch])) $(O)
	$(MAKE) -C $(KDIR) M=$(O) O= $(if $(WERROR),W=1) $(if $(SPARSE),C=2) modules

.PHONY: all
