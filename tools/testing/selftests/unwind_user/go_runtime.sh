#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A stripped Go program, while its runtime is on another stack than the goroutine's.

. ./selftest.sh
. ./stack_lists.sh

wait_for_tables

MAIN='main\.work;main\.main;runtime\.main;runtime\.goexit$'
RUNTIME='(runtime\.[^;]*;)*'

# Usage: record PLACE SYSTEM_CALL
# The symbols come back only for the report.
record() {
	cp --remove-destination go_runtime_stripped "$scratch/go"
	[[ ${is_cold-} ]] || unwindctl load "$scratch/go" >/dev/null
	perf_record --call-graph sframe --user-callchains -e "syscalls:sys_enter_$2" -- \
		"$scratch/go" "$1"
	cp --remove-destination go_runtime "$scratch/go"
	perf script -i "$scratch/data" -F ip,sym --no-inline |
		awk -v RS= -F '\n' '{
			for (i = 1; i <= NF; i++) { split($i, word, " "); printf ";%s", word[2] }
			print ""
		}' | sed 's/\.abi0//g' >"$scratch/stacks"
}

systemstack() {
	record systemstack mmap
	expect_stacks 8 1000 'runtime\.systemstack;.*runtime\.makeslice;main' \
		";runtime\.sysMap;${RUNTIME}runtime\.mallocgc;runtime\.makeslice;main\.allocate;$MAIN|\
;runtime\.sysAlloc;$RUNTIME.*main\.allocate;$MAIN|;runtime\.sysReserve;$RUNTIME.*main\.allocate;$MAIN"
}

morestack() {
	record morestack mmap
	expect_stacks 1 1000 'runtime\.newstack' \
		";runtime\.newstack;runtime\.morestack;(main\.grow;)?main\.keep;$MAIN"
}

signal() {
	record signal rt_sigreturn
	expect_stacks 8 1000 'syscall\.RawSyscall' ";syscall\.RawSyscall;main\.interrupt;$MAIN"
}

mcall() {
	record mcall futex
	expect_stacks 4 1000 'runtime\.gosched_m' \
		";runtime\.gosched_m;runtime\.mcall;(runtime\.Gosched;)?main\.yield;$MAIN"
}

# The first stacks wait for the table, and are walked from a copy.
cold() {
	reload_module
	delay_converter
	is_cold=1 "$@"
}

count_ends() {
	awk -v end="$1" '$1 ~ "^end\\." end { nr += $2 } END { print nr + 0 }' /proc/unwind_user/stats
}

# All threads, from their first instructions on.
healthy_program_draws_no_warning() {
	local all roots

	unwindctl load ./go_runtime_stripped >/dev/null
	all=$(count_ends '') roots=$(count_ends root)
	perf_record --call-graph sframe -e raw_syscalls:sys_enter -- ./go_runtime_stripped signal
	cat /proc/unwind_user/cuts
	(($(count_ends '') - all > 100 && $(count_ends '') - all == $(count_ends root) - roots))
}

run_cases 'cold systemstack' systemstack 'cold morestack' morestack 'cold signal' signal \
	'cold mcall' mcall healthy_program_draws_no_warning
