# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Reports shell functions as test cases, through kselftest's ktap_helpers.sh.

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
