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
# An emulated conversion may outlast wait_ms, and cut the first stacks in a file. One run may not
# be enough: the table of a file that the program is seldom in may be made only later.
repeat_until_warm() {
	local before='' after

	after=$(count_conversions)
	until [[ $before == "$after" ]]; do
		before=$after
		"$@"
		after=$(count_conversions)
	done
}
