#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# On Debian 12 with its own kernel, the package that was built there gives a working device.
# machine: host
# set: full
# timeout: 3600
# packages: mmdebstrap fakeroot e2fsprogs git
# prepare: selftests/package/make-image build/package-oldest old
. "$(dirname "$0")/../lib.sh"
. "$TOP/selftests/package/boot.sh"

DISK=$TOP/build/package-oldest/disk

check installs_and_carries_rping step oldest "$(releases)"
finish
