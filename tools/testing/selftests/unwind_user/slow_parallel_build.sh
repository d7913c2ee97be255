#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A system-wide recording of many short-lived processes, from no tables.

. ./selftest.sh

wait_for_tables

PROGRAMS=12

parallel_build_is_whole() {
	local n targets=()

	for ((n = 0; n < PROGRAMS; n++)); do
		printf '#include <stdio.h>\nint main(void) { return printf("%d") < 0; }\n' "$n" \
			>"$scratch/program$n.c"
		targets+=("program$n")
	done
	reload_module
	perf_record --call-graph sframe -a -e cpu-clock -F 199 -- \
		make -s -j 4 -C "$scratch" CC=gcc CFLAGS=-O2 "${targets[@]}"
	[[ $("$scratch/${targets[-1]}") == $((PROGRAMS - 1)) ]]
	unwindctl status
	python3 -B whole_stacks.py --explain --at-least 99 "$scratch/data"
}

run_cases parallel_build_is_whole
