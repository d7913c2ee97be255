#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The patched perf's warnings name the true cause, and its advice helps.

. ./selftest.sh

wait_for_tables

EVENT=syscalls:sys_enter_getppid

# Usage: start [SYSCTL]
start() {
	trap 'sysctl -q kernel.perf_event_max_stack=127' EXIT
	sysctl -q kernel.perf_event_max_stack="${1-127}"
	reload_module
}

record() {
	perf_record --call-graph sframe -e $EVENT "$@"
}

said() {
	tr -s '\n ' ' ' <"$scratch/log" | grep -E "$1" >/dev/null || ! cat "$scratch/log"
}

did_not_say() {
	! grep -E "$1" "$scratch/log"
}

# Usage: advice_for_depth_helps SYSCTL FRAMES
advice_for_depth_helps() {
	start "$1"
	record -m 512 ./lines recurse "$2"
	said "20 depth limit of $1; .*raise it"
	sysctl -q "$(grep -o 'kernel.perf_event_max_stack=[0-9]*' "$scratch/log")"
	record -m 512 ./lines recurse "$2"
	did_not_say 'were cut'
}

depth_of_an_event_is_no_surprise() {
	start
	perf_record --call-graph sframe -e $EVENT/max-stack=8/ ./lines recurse 200
	did_not_say 'were cut'
	perf_record -e $EVENT/call-graph=sframe,max-stack=127/ ./lines recurse 200
	did_not_say 'were cut'
}

limit_of_the_module_gets_no_advice() {
	start 8000
	record -m 512 ./lines recurse 9000
	said '20 depth limit of 8000, the most'
	did_not_say perf_event_max_stack
}

off_cpu_limit_gets_no_advice() {
	start 4000
	perf_record --call-graph sframe -m 512 -e syscalls:sys_enter_clock_nanosleep \
		./lines sleep 2000
	said 'depth limit of 1024, .* stays asleep'
	did_not_say perf_event_max_stack
}

# Usage: depth_is_refused PATTERN DEPTH
depth_is_refused() {
	fails_with "$1" perf_record --call-graph "sframe,$2" -e $EVENT true
	fails_with "$1" perf_record --call-graph sframe -e "$EVENT/max-stack=$2/" true
}

too_deep_gets_advice_only_if_it_helps() {
	depth_is_refused '*sysctl kernel.perf_event_max_stack=500*' 500
	depth_is_refused '*above the 8000 frames*' 8001
	did_not_say perf_event_max_stack
}

has_deep_stack() {
	perf script -i "$scratch/data" -F ip,sym 2>/dev/null | grep -w recurse >/dev/null
}

advice_for_small_ring_helps() {
	start 1024
	record -m 1 ./lines recurse 1000
	said 'ring buffer of 4 KiB is too small for stacks of 1024 frames.* Use -m 8 '
	if has_deep_stack; then false; fi
	record -m 8 ./lines recurse 1000
	did_not_say 'too small'
	has_deep_stack
	perf_record --call-graph sframe,127 -e $EVENT -m 1 ./lines recurse 100
	did_not_say 'too small'
}

# Usage: names_the_converter PATH PATTERN
names_the_converter() {
	local warning="converter, $1, fails on every file: $2"

	start
	printf %s "$1" >$PARAMETERS/converter
	# One sample is enough.
	record ./lines ends
	said "$warning"
	record ./lines recurse 5
	said "$warning.* Captured .* 20 no table; the converter fails"
	did_not_say 'neither unwind tables'
	(($(grep -c 'fails on every file' "$scratch/log") == 1))
}

names_a_missing_converter() {
	names_the_converter /absent 'it could not be started.* Install unwindctl'
}

names_a_killed_converter() {
	printf '#!/bin/sh\nkill -KILL $$\n' >"$scratch/killed"
	chmod 755 "$scratch" "$scratch/killed"
	names_the_converter "$scratch/killed" 'it ends without a result.* reload the module'
}

converter_that_is_off_has_not_failed() {
	start
	echo >$PARAMETERS/converter
	record ./lines recurse 5
	said '20 no (rule|table); the converter is switched off'
	did_not_say 'fails on every file'
}

names_the_memory_limit() {
	start
	echo 0 >$PARAMETERS/max_memory_mb
	record ./lines recurse 5
	said '20 memory limit; raise .*max_memory_mb'
	did_not_say 'bad table|converter'
}

# The cases change parameters, which only loading it again puts back.
trap 'unload_module; clean_up' EXIT

run_cases 'advice_for_depth_helps '{'127 200','1024 2000'} depth_of_an_event_is_no_surprise \
	limit_of_the_module_gets_no_advice off_cpu_limit_gets_no_advice \
	too_deep_gets_advice_only_if_it_helps advice_for_small_ring_helps \
	names_a_missing_converter names_a_killed_converter converter_that_is_off_has_not_failed \
	names_the_memory_limit
