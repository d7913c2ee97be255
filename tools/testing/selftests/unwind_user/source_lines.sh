#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What the patched perf makes of the frames: lines, depth, and its warning.

. ./selftest.sh

wait_for_tables

record() {
	local mode=$1
	shift

	perf_record --call-graph "$mode" -e syscalls:sys_enter_getppid -- ./lines "$@"
}

# Usage: shows_lines SCENARIO FUNCTION:COMMENT...
shows_lines() {
	local frame line seen expected=()

	record sframe "$1"
	for frame in "${@:2}"; do
		line=$(grep -n "/\* ${frame#*:} \*/" lines.c | cut -d : -f 1)
		expected+=("${frame%:*} lines.c:$line")
	done
	seen=$(perf report -i "$scratch/data" --stdio --no-children --sort comm \
		-g folded,0,callee,srcline 2>/dev/null |
		grep -Eo '\w+ lines\.c:[0-9]+' | xargs)
	echo "$seen"
	[[ $seen == "${expected[*]}" ]]
}

# The case with ends_with_call() proves something only if another function follows its call.
next_function_follows_the_call() {
	objdump --disassemble --no-show-raw-insn lines | grep -A 2 'call .*<gives_up>' |
		tail -n 1 | grep '>:$'
}

# Prints how many frames of the recursion the first sample shows.
count_recursion() {
	perf script -i "$scratch/data" -F ip,sym "$@" 2>/dev/null |
		awk '$2 == "recurse" && !done { n++ } !NF && n { done = 1 } END { print n }'
}

deep_stack_is_shown_in_full() {
	trap 'sysctl -q kernel.perf_event_max_stack=127' EXIT
	sysctl -q kernel.perf_event_max_stack=1024
	record sframe recurse 1000
	(($(count_recursion) == 1000))
	(($(count_recursion --max-stack 127) < 127))
	perf report -i "$scratch/data" --stdio --no-children --sort comm \
		-g folded,0,caller 2>/dev/null | grep -E '_start;.*(recurse;){1000}sample' >/dev/null
}

# Usage: warns PATTERN MODE ARGUMENTS...
warns() {
	record "${@:2}"
	grep -A 2 'were cut' "$scratch/log" | xargs | grep -E "$1.*unwindctl status"
}

does_not_warn() {
	record "$@"
	[[ $(<"$scratch/log") != *'were cut'* ]]
}

warns_of_cut_stacks() {
	warns '300 of 1000 .* 300 no rule' sframe without_rule 300
	warns '20 of 20 .* 20 depth limit' sframe recurse 200
}

run_cases \
	'shows_lines raises sample:sampled handler:in_handler raises:raise main:in_main' \
	'shows_lines faults sample:sampled handler:in_handler faults:interrupted main:in_main' \
	'shows_lines ends sample:sampled gives_up:in_noreturn ends_with_call:last_call main:in_main' \
	next_function_follows_the_call deep_stack_is_shown_in_full warns_of_cut_stacks \
	'does_not_warn sframe without_rule 12' 'does_not_warn sframe,8 recurse 200'
