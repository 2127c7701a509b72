# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

include tools/paths.mk

PREFIX ?= /usr
BUILD := $(CURDIR)/build
# Keeps apart the modules that are built for different kernels.
KSUFFIX ?=
$(foreach name,BUILD KSUFFIX,$(if $(call from-user,$(name)),$(call check-paths,$(name))))

# To build for: the kernel that KERNEL names; else the running one, if it has its headers; else the
# guests' default.
RUNNING := $(shell uname -r)
RUNNING_KDIR := $(wildcard /lib/modules/$(RUNNING)/build)
# In that last case nobody has asked for the module, so "make install" leaves it out.
FOR_GUESTS_ONLY := $(if $(KDIR)$(KERNEL)$(RUNNING_KDIR),,y)
# Before GNU make 4.4, a variable from the command line is not in the environment of $(shell).
NAMED_KERNEL = $(if $(KERNEL),$(call quoted,$(call path-in,KERNEL)))
KDIR ?= $(or $(if $(KERNEL),,$(RUNNING_KDIR)), \
	     $(shell tools/deps --check fetch && tools/vm/kernel --kdir $(NAMED_KERNEL)), \
	     $(error no kernel to build for: $(GET_HEADERS), or set KDIR))
RELEASE = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(KDIR)/include/generated/utsrelease.h)
GET_HEADERS = install linux-headers-$(RUNNING) (on Fedora and RHEL, kernel-devel-$(RUNNING))

# not-running TEXT: say that, if the module is not for this machine's kernel.
not-running = $(if $(DESTDIR)$(filter $(RUNNING),$(RELEASE)),,@printf '%s\n' '$(1)' \
	$(if $(RUNNING_KDIR),,'For a device on this machine: $(GET_HEADERS), and build again.') >&2)

parts-in = $(patsubst %/Makefile,%,$(wildcard $(addsuffix /Makefile,$(1))))
PRODUCT := $(call parts-in,kmod bpf provider tools/tcroce)
TESTING := $(call parts-in,selftests/* tools/bench)
MODULES := $(patsubst %/Kbuild,%,$(wildcard $(addsuffix /Kbuild,$(PRODUCT) $(TESTING))))

output = $(BUILD)/$(patsubst tools/%,%,$(1))$(if $(filter $(1),$(MODULES)),$(KSUFFIX))
descend = mkdir -p $(call output,$(1)) && $(MAKE) --no-print-directory -C $(1) \
	O=$(call output,$(1)) PREFIX=$(PREFIX) $(if $(filter $(1),$(MODULES)),KDIR=$(KDIR)) \
	$(if $(DESTDIR),DESTDIR=$(abspath $(DESTDIR)))

.DEFAULT_GOAL := all
.PHONY: have-tools have-kernel all install uninstall selftests stage deps demo shell test test-full
.PHONY: lint clean help
.PHONY: $(PRODUCT) $(TESTING) $(PRODUCT:%=install-%) $(PRODUCT:%=uninstall-%)

FULL_TARGETS :=
include $(wildcard tools/*/*.mk)

all: $(PRODUCT) ## Build the module, the programs, the provider and the command [KDIR or KERNEL]
	$(call not-running,The module was built for Linux $(RELEASE); this machine runs $(RUNNING).)

INSTALLED := $(filter-out $(if $(DESTDIR),,$(if $(FOR_GUESTS_ONLY),kmod)),$(PRODUCT))
install: $(INSTALLED:%=install-%) ## Install them [KDIR, DESTDIR, PREFIX]
	$(call not-running,No module was installed for the running Linux $(RUNNING): "tcroce add" will fail.)

uninstall: $(PRODUCT:%=uninstall-%) ## Remove what install put in place
selftests: $(TESTING) ## Build the test programs
stage: install selftests

$(PRODUCT) $(TESTING): | have-tools
	+@$(call descend,$@) all

$(PRODUCT:%=install-%): install-%: %
	+@$(call descend,$*) install

$(PRODUCT:%=uninstall-%): uninstall-%:
	+@$(call descend,$*) uninstall

have-tools:
	@tools/deps --check build

# If the kernel's path is refused, no other part may have been built, installed or removed by then.
ifneq ($(filter all install uninstall selftests stage,$(or $(MAKECMDGOALS),all)),)
$(PRODUCT) $(TESTING) $(PRODUCT:%=uninstall-%): | have-kernel
endif
have-kernel: | $(if $(filter uninstall,$(MAKECMDGOALS)),,have-tools)
	@: $(call check-paths,KDIR)

deps: ## Install the Debian packages that building and the VM need
	@tools/deps build fetch lab vm

demo: deps ## Show two devices talking, in a throwaway VM [KERNEL]
	@tools/vm/run --timeout 600 -- tools/demo

shell: deps ## Get a prompt in a VM that has two devices ready [KERNEL]
	@tools/vm/run --shell -- tools/demo --shell

test: deps ## Run the quick tests in VMs [KERNEL, TESTS="file file:case"]
	@selftests/run $(TESTS)

test-full: export TEST_LEDGER = $(abspath build/ledger)
test-full: deps ## Run every test, on every kernel; run again, it goes on where it stopped
	@selftests/run --full $(if $(FULL_TARGETS),&& $(MAKE) -j1 $(FULL_TARGETS))
	@awk '{ p += $$1; s += $$2 } END { printf "In all: %d passed, %d skipped\n", p, s }' \
		$(TEST_LEDGER)/*.total
	@rm -r $(TEST_LEDGER)

lint: ## Run the linters, and build with every warning as an error
	@tools/deps build fetch lint
	@tools/lint

clean: ## Remove build/; the cache in ~/.cache/tcroce stays
	rm -rf $(BUILD)

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(sort $(MAKEFILE_LIST)) | expand -t 14
