#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The patched perf's --call-graph sframe.

. ./selftest.sh

wait_for_tables

# Innermost first, as programs/target.c calls them.
TARGET_STACK=(make_system_calls with_variable_frame recurse recurse recurse
	       recurse target_main enter_target _start)

record_target() {
	perf_record --call-graph "$1" -e syscalls:sys_enter_getppid -- ./target \
		</dev/null >/dev/null
}

# Usage: records MODE FRAMES
records() {
	local seen

	record_target "$1"
	seen=$(perf script -i "$scratch/data" -F ip,sym,dso |
		awk '/target\)$/ { print $2 }' | xargs)
	echo "$seen"
	[[ $seen == "${TARGET_STACK[*]:0:$2}" ]]
}

refuses_bad_depths() {
	fails_with '*sframe depth*' record_target sframe,0
	fails_with '*sframe depth*' record_target sframe,deep
	fails_with '*perf_event_max_stack*' record_target \
		"sframe,$(($(</proc/sys/kernel/perf_event_max_stack) + 1))"
}

help_names_the_mode() {
	fails_with "*fp|dwarf|lbr|sframe*'sframe', max depth*" perf record -h call-graph
}

says_how_to_load_the_module() {
	unload_module
	fails_with '*not loaded*modprobe unwind_user*' record_target sframe
}

run_cases "records sframe ${#TARGET_STACK[@]}" 'records sframe,4 4' \
	refuses_bad_depths help_names_the_mode says_how_to_load_the_module
