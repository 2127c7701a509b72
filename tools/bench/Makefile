# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
O ?= $(abspath ../../build/bench)
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter $(if $(WERROR),-Werror)

all: $(O)/load

$(O)/load: $(wildcard load/*.[ch])
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(WARNINGS) -fno-strict-aliasing -o $@ $(filter %.c,$^) $(LDFLAGS) -libverbs

.PHONY: all
