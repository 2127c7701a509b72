# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
include ../../tools/paths.mk

O ?= $(abspath ../../build/selftests/fuzz)
BPF := ../../bpf
UNIT := ../unit
CLANG ?= clang
CFLAGS ?= -O2 -g
COMMON := -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers \
	  -fno-strict-aliasing -I$(UNIT) -I$(BPF) -I$(BPF)/include $(if $(WERROR),-Werror)
HEADERS := $(wildcard *.h $(UNIT)/*.h $(BPF)/*.h $(BPF)/*/*.h $(BPF)/*/*.def) Makefile

all: $(O)/live $(O)/rogue.bpf.o

$(O)/live: live.c victim.c rogue.c mutate.c $(UNIT)/frame.c $(HEADERS)
	@mkdir -p $(O)
	$(CC) $(COMMON) -D_GNU_SOURCE $(CFLAGS) $(LDFLAGS) $(filter %.c,$^) -libverbs -lbpf -lz -o $@

$(O)/rogue.bpf.o: rogue.bpf.c $(HEADERS)
	@mkdir -p $(O)
	$(CLANG) --target=bpf -mcpu=v3 -O2 -g $(COMMON) \
		-idirafter /usr/include/$(shell gcc -print-multiarch) -c $< -o $@

# Not part of "all": they need clang's run-time libraries.
FUZZER := -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
programs: $(O)/programs
decoder: $(O)/decoder
options: $(O)/options

$(O)/options: options.c $(addprefix ../../tools/tcroce/,check/devinfo.c check/failures.c names.c \
	      text.c util.c) $(HEADERS)
	@mkdir -p $(O)
	$(CLANG) $(COMMON) -D_GNU_SOURCE $(FUZZER) $(filter %.c,$^) -o $@

$(O)/decoder: decoder.c $(addprefix ../../tools/tcroce/,decode.c gid.c json.c names.c text.c \
	      util.c why.c) $(HEADERS)
	@mkdir -p $(O)
	$(CLANG) $(COMMON) -D_GNU_SOURCE $(FUZZER) $(filter %.c,$^) -o $@

$(O)/programs: programs.c mutate.c $(addprefix $(UNIT)/,frame.c helpers.c model.c) \
	       $(BPF)/tcroce.bpf.c $(HEADERS)
	@mkdir -p $(O)
	$(CLANG) $(COMMON) -D_GNU_SOURCE -DTCROCE_ENV='"host_env.h"' $(FUZZER) \
		-fno-sanitize-coverage=trace-cmp $(filter %.c,$^) -lz -o $@

.PHONY: all programs decoder options
