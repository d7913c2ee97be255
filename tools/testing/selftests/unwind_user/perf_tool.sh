#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The patched perf's --call-graph sframe.
# shellcheck disable=SC2317 # The cases are called by name.

# shellcheck source=tools/testing/selftests/unwind_user/lib/selftest.sh
. ./selftest.sh

wait_for_tables

# Innermost first, as programs/subject.c calls them.
SUBJECT_STACK=(make_system_calls with_variable_frame recurse recurse recurse
	       recurse subject_main enter_subject _start)

record_subject() {
	perf_record --call-graph "$1" -e syscalls:sys_enter_getppid -- ./subject \
		</dev/null >/dev/null
}

# Usage: records MODE FRAMES
records() {
	local seen

	record_subject "$1"
	seen=$(perf script -i "$scratch/data" -F ip,sym,dso |
		awk '/subject\)$/ { print $2 }' | xargs)
	echo "$seen"
	[[ $seen == "${SUBJECT_STACK[*]:0:$2}" ]]
}

refuses_bad_depths() {
	fails_with '*sframe depth*' record_subject sframe,0
	fails_with '*sframe depth*' record_subject sframe,deep
	fails_with '*perf_event_max_stack*' record_subject \
		"sframe,$(($(</proc/sys/kernel/perf_event_max_stack) + 1))"
}

help_names_the_mode() {
	fails_with "*fp|dwarf|lbr|sframe*'sframe', max depth*" perf record -h call-graph
}

says_how_to_load_the_module() {
	unload_module
	fails_with '*not loaded*modprobe unwind_user*' record_subject sframe
}

run_cases "records sframe ${#SUBJECT_STACK[@]}" 'records sframe,4 4' \
	refuses_bad_depths help_names_the_mode says_how_to_load_the_module
