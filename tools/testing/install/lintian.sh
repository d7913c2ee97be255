#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: lintian.sh DIRECTORY
# shellcheck disable=SC2317 # The case is called by name.

# shellcheck source=tools/testing/install/cases.sh
. "$(dirname "$0")/cases.sh"

passes_lintian() {
	lintian --allow-root --fail-on error,warning --no-override "$1"
}

cd "$1" || exit
packages=(*.deb)
run_cases "${packages[@]/#/passes_lintian }"
