#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The README's commands on Debian's programs, with the module's defaults. This also runs
# on machines with other kernel parameters; see scripts/run-tests.

. ./selftest.sh
. ./warm_up.sh

# The kernel ignores a parameter that it cannot honour.
machine_is_as_asked() {
	local command_line cpu=/sys/devices/system/cpu

	command_line=$(</proc/cmdline)
	[[ $command_line != *pti=on* ]] || grep -qw pti /proc/cpuinfo
	[[ $command_line != *test.la57* ]] || grep -qw la57 /proc/cpuinfo
	[[ $command_line != *nohz_full=1* || $(<$cpu/nohz_full) == 1 ]]
	[[ $command_line != *retbleed=stuff* ]] || grep Stuffing $cpu/vulnerabilities/retbleed
	modprobe --showconfig | sed -n '/^options unwind_user /p' | diff /dev/null -
}

loads_without_a_warning() {
	unload_module
	echo 1 >/sys/kernel/debug/clear_warn_once
	dmesg --clear
	modprobe unwind_user
	dmesg --level=emerg,alert,crit,err,warn | diff /dev/null -
}

# The last CPU is the one without a tick.
record() {
	taskset --cpu-list --pid $(($(nproc --all) - 1)) $BASHPID >/dev/null
	perf_record --call-graph sframe -F $((250 / SLOWDOWN)) -- workloads/run "$1"
}

warm_recording_is_whole() {
	repeat_until_warm record "$1"
	python3 -B whole_stacks.py --explain --at-least 99 "$scratch/data"
}

selftest_passes() {
	unwindctl selftest
}

run_cases machine_is_as_asked loads_without_a_warning 'warm_recording_is_whole python3' \
	'warm_recording_is_whole sqlite3' selftest_passes
