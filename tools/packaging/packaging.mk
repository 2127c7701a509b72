# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
PRODUCT += tools/packaging
.PHONY: deb rpm tools/packaging install-tools/packaging uninstall-tools/packaging

deb: ## Build a Debian package in build/, with the module's source for DKMS
	@tools/deps build deb
	+@tools/packaging/build-deb $(BUILD)

rpm: ## Build an RPM package in build/, in the same way
	@tools/deps build rpm
	+@rpmbuild --quiet -bb tools/packaging/rpm/tcroce.spec -D '_topdir $(BUILD)/rpm' \
		-D '_rpmdir $(BUILD)' -D '_rpmfilename %%{NAME}-%%{VERSION}.%%{ARCH}.rpm' \
		-D 'tcroce_top $(CURDIR)' \
		-D 'tcroce_version $(or $(VERSION),$(lastword $(file <tools/packaging/version)))'
