#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The trigger through trace-cmd, with frames resolved after the process has gone.

. ./selftest.sh

wait_for_tables

# Usage: records_and_reports DEPTH OPTION...
records_and_reports() {
	local depth=$1 frames
	shift

	trace-cmd record -o "$scratch/trace.dat" "$@" -e syscalls:sys_enter_getppid \
		-R 'userstacktrace:2 if comm == "lines"' ./lines recurse "$depth" >/dev/null 2>&1
	trace-cmd report -i "$scratch/trace.dat" >"$scratch/report"
	(($(grep -c 'user_unwind_cookie: *cookie=0x' "$scratch/report") == 2))
	(($(grep -c 'user_unwind_stack: .* end=root' "$scratch/report") == 2))

	# In this file, offsets are addresses.
	frames=$(sed -n "s|^ *=> $PWD/lines+||p" "$scratch/report" | addr2line -f -e lines |
		sed -n 'p;n' | uniq -c | xargs)
	echo "$frames"
	[[ $frames == "1 sample $depth recurse 1 main "*"1 _start 1 sample $depth recurse "*_start ]]
	[[ $(</sys/kernel/tracing/events/syscalls/sys_enter_getppid/trigger) == '#'* ]]
}

run_cases 'records_and_reports 3' 'records_and_reports 300 -F -B unwind_user_test'
