# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
PRODUCT += tools/packaging
.PHONY: deb tools/packaging install-tools/packaging uninstall-tools/packaging

deb: ## Build a Debian package in build/, with the module's source for DKMS
	@tools/deps build deb
	+@tools/packaging/build-deb $(BUILD)
