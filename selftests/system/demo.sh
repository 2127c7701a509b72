#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The demo works, and leaves room on the screen for the lines of a first "make demo".
. "$(dirname "$0")/../lib.sh"

demo() {
	"$TOP/tools/demo" >"$TMP/screen" 2>&1 || { cat "$TMP/screen"; return 1; }
	cat "$TMP/screen"
	expect_match "$(<"$TMP/screen")" '100 round trips.*20 rounds.*500 at [1-9].*all is well.*Next:'
	(($(wc -l <"$TMP/screen") <= 60))
}

check demo demo
finish
