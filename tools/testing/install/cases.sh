# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# Each argument is a function's name and its arguments. It fails as soon as a command in it
# does. This prints TAP.
run_steps() {
	local step

	echo "1..$#"
	for step; do
		(
			set -Eeu -o pipefail
			trap 'echo "failed: $BASH_COMMAND" >&2' ERR
			$step
		) 2>&1 | sed -u 's/^/# /'
		((!PIPESTATUS[0])) || printf 'not '
		echo "ok $step"
	done
}
