#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The package in a guest of its own, with a disk, apt, DKMS and systemd: through an installation,
# a kernel upgrade and a removal. The steps are in package/guest, and each builds on the last.
# machine: host
# set: full
# timeout: 7200
# packages: mmdebstrap fakeroot e2fsprogs git
# prepare: selftests/package/make-image build/package-test
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/package/boot.sh"

DISK=$TOP/build/package-test/disk

STABLE=$(releases)
check installs_and_compiles step install "$STABLE"
check kernel_upgrade_survives_a_failed_build step upgrade "$STABLE"
check doctor_says_why_there_is_no_module step no_module "$(releases | grep -e -rt-)"
check starts_before_the_targets_and_is_removed step remove "$(releases | grep -ve -rt- | tail -n 1)"
finish
