#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The JIT compiler in samples/jit, with and without its section; and LuaJIT.

. ./selftest.sh
. ./stack_lists.sh

wait_for_tables

GENERATED='\[perf-[0-9]+\.map\]'
CALLERS='run;compile_and_run;main;__libc_start_call_main;__libc_start_main[^;]*;_start'

# The second is compiled to the same address, which only the removal of the first allows.
# Between them they call out with both alignments, and from deep in an expression.
FORMULAS=('xcx1+c*' 'x1x2x3x4x5x9c+*+*+*+*+*+')

# Usage: record_sample OPTION FORMULA...
record_sample() {
	local formulas=() i

	for ((i = 0; i < SLOWDOWN; i++)); do
		formulas+=("${@:2}")
	done
	record_stacks -e cpu-clock:u -F $((1499 / SLOWDOWN)) -- \
		./sample_jit ${1:+"$1"} "${formulas[@]}" >"$scratch/output"
	cat "$scratch/output"
	# 27 takes 111 Collatz steps, and 28 takes 18.
	grep -qFx "${FORMULAS[0]} at 27 is $((111 * 18))" "$scratch/output"
}

whole_with_the_section() {
	record_sample '' "${FORMULAS[@]}"
	expect_stacks 10 1000 "^[a-z]+;$GENERATED" "^whole;$GENERATED;$CALLERS$"
	expect_stacks 20 1000 collatz_steps "^whole;collatz_steps;$GENERATED;$CALLERS$"
}

# Where it is called, rbp points at the code, which holds a function's address.
whole_without_it() {
	record_sample -n "${FORMULAS[0]}"
	expect_stacks 20 1000 "$GENERATED" "^whole;(collatz_steps;)?$GENERATED;$CALLERS$"
}

# A few instructions before and between the traces get no rule.
traces_of_luajit() {
	local callers='lua_pcall;run_lua;main;__libc_start_call_main;__libc_start_main[^;]*;_start'

	record_stacks -e cpu-clock:u -F $((499 / SLOWDOWN)) -- ./lua_traces $((2 * SLOWDOWN))
	expect_stacks 100 950 "$GENERATED" "^whole;(.*;)?$GENERATED;$callers$"
	expect_stacks 100 1000 "$GENERATED" "$GENERATED(;$callers)?$"
}

run_cases whole_with_the_section whole_without_it traces_of_luajit
