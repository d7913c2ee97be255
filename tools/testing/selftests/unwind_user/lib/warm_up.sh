# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Gets a recording for which the module, with its defaults, already had every table.

count_conversions() {
	# Each job pins the module.
	until [[ $(</sys/module/unwind_user/refcnt) == 0 ]]; do
		sleep 0.1
	done
	grep '^conversions ' /proc/unwind_user/stats
}

# Usage: repeat_until_warm COMMAND...
# An emulated conversion outlasts wait_ms, so the first stacks in a file are cut. One run is not
# enough: a file that the program is seldom in, such as the vDSO, may get no sample until later.
repeat_until_warm() {
	local before='' after

	after=$(count_conversions)
	until [[ $before == "$after" ]]; do
		before=$after
		"$@"
		after=$(count_conversions)
	done
}
