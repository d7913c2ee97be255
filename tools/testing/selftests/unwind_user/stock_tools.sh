#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian's own perf and bpftrace, unpatched.

. ./selftest.sh
. ./stack_lists.sh
. ./stock.sh

wait_for_tables

EVENTS=(-e syscalls:sys_enter_getppid -e cpu-clock/period=2000000/u)

# Usage: perf_record_g VERSION
perf_record_g() {
	local calls

	calls=$(fresh_calls)
	unwindctl load "$calls" >/dev/null
	stock_record "$1" -g "${EVENTS[@]}" -- "$calls" mark spin
	expect_calls 1 marked
	expect_calls 5 spinning
}

# Nothing is loaded ahead, since a deferred walk waits for its tables.
perf_record_defer() {
	stock_record latest --call-graph fp,defer "${EVENTS[@]}" -- "$(fresh_calls)" mark spin
	expect_calls 1 marked
	expect_calls 5 spinning
}

# Usage: bpftrace_saw PROBE
bpftrace_saw() {
	awk -v RS= -v ORS='\n\n' -v probe="$1" '$1 == probe' "$scratch/output" |
		sed "/^$1/d; s/+[0-9]*$//" | fold_stacks 1
}

# The program is still waiting when bpftrace ends, or its frames would have no names.
# Nor would those of its libraries, if bpftrace first saw it before they are mapped.
bpftrace_ustack() {
	local calls

	calls=$(fresh_calls)
	unwindctl load "$calls" >/dev/null
	bpftrace -q -c "$calls mark spin wait" -e "
		tracepoint:syscalls:sys_enter_getppid /pid == cpid/ {
			printf(\"\ntracepoint%s\n\", ustack); @marked = 1 }
		uprobe:$calls:marked { printf(\"\nuprobe%s\n\", ustack) }
		profile:hz:199 /pid == cpid && @marked/ { printf(\"\nprofile%s\n\", ustack) }
		tracepoint:syscalls:sys_enter_write /pid == cpid/ { exit() }" \
		<>"$(endless_input)" >"$scratch/output"

	bpftrace_saw tracepoint
	expect_calls 1 marked
	bpftrace_saw uprobe
	expect_calls 1 marked
	bpftrace_saw profile
	expect_calls 3 spinning
}

run_cases 'perf_record_g 6.1' 'perf_record_g 6.12' perf_record_defer bpftrace_ustack
