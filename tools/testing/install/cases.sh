# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# A guest has a copy of kselftest's helpers beside this file. The host has them in the cache.
ktap_helpers=${BASH_SOURCE[0]%/*}/ktap_helpers.sh
if [[ ! -f $ktap_helpers ]]; then
	ktap_helpers=$("${BASH_SOURCE[0]%/*}/../vm/cached" linux-source)
	ktap_helpers+=/tools/testing/selftests/kselftest/ktap_helpers.sh
fi
# shellcheck source=/dev/null
. "$ktap_helpers"

# Each argument is a function's name and its arguments. A case fails as soon as a command in
# it does. ktap_test_result cannot call the function itself, since its "if" disables set -e.
run_cases() {
	local case

	set +e
	ktap_print_header
	ktap_set_plan $#
	for case; do
		(
			set -Eeu -o pipefail
			trap 'echo "failed: $BASH_COMMAND" >&2' ERR
			$case
		) 2>&1 | sed -u 's/^/# /'
		ktap_test_result "$case" test "${PIPESTATUS[0]}" = 0
	done
	ktap_finished
}
