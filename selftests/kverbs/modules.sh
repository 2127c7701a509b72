# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash

# test_module NAME: print the path of a module of the tests' as built for the running kernel.
test_module() {
	local module

	for module in "$BUILD"/selftests/*/"$1.ko"; do
		if [[ $(modinfo -F vermagic "$module") == "$(uname -r) "* ]]; then
			echo "$module"
			return
		fi
	done
	fail "$1.ko has not been built for $(uname -r)"
}
