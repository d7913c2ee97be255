#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# node: generated code and builtins by frame pointer, and C++ by tables between them.

. ./selftest.sh
. ./stack_lists.sh

wait_for_tables

ANY='(;[^;]+)*'
js() { echo ";[A-Za-z]+:[~^*+]?$1 [^;]*"; }

# As programs/nested_calls.js calls them, from the innermost.
EXPECTED="^whole$(js jsInner)$(js jsReviver)$ANY;v8::internal::Execution::Call[^;]*"
EXPECTED+="$ANY;v8::internal::Builtin_JsonParse[^;]*$ANY$(js jsMiddle)$ANY$(js jsOuter)"
EXPECTED+="$ANY;v8::Function::Call[^;]*$ANY;node::Start\("

stacks_cross_languages() {
	# These flags give each JavaScript function a frame with its name in perf's map.
	record_stacks -e cpu-clock:u -F 499 -- env -C "$scratch" node --perf-basic-prof \
		--interpreted-frames-native-stack --no-turbo-inlining "$PWD/nested_calls.js"
	# A function's first instructions are cut while new code has no rules.
	expect_stacks 200 990 '^[a-z]+;[^;]*jsInner ' "$EXPECTED"
}

# Start-up, the interpreter, both compilers and the collector, with no flags.
nearly_all_are_whole() {
	record_stacks -e cpu-clock -F 999 -- sh -c 'workloads/run node && node nested_calls.js'
	expect_stacks 1500 998 . ^whole
}

run_cases stacks_cross_languages nearly_all_are_whole
