#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Go with cgo. Go has its pclntab and no CFI; its C has CFI and no frame pointers.

. ./selftest.sh
. ./stack_lists.sh

# The stacks wait for the table, so they are walked from copies of both C's stack and Go's.
wait_for_tables
reload_module

# As programs/go_calls samples them.
CASES=(main goroutine go_c go_c_go c_go)

# What the runtime calls between the two languages changes with each release.
GLUE='(runtime\.(asm)?cgocall|runtime\.systemstack|crosscall2|_cgo|main\._Cfunc)[^;]*;'

ends_at_root() {
	awk '$1 == "end.root" { print $2 }' /proc/unwind_user/stats
}

# The module's counter tells a root from a walk that merely stopped at runtime.goexit.
module_finds_each_root() {
	local before

	before=$(ends_at_root)
	record_stacks -e syscalls:sys_enter_getppid -- ./go_calls >"$scratch/output"
	(($(count_stacks ^whole) == ${#CASES[@]}))
	(($(ends_at_root) - before == ${#CASES[@]}))
}

# Usage: seen CASE FIRST_FUNCTION
seen() {
	local index

	index=$(printf '%s\n' "${CASES[@]}" | grep -nx "$1" | cut -d: -f1)
	sed -n "${index}p" "$scratch/stacks" | grep -o ";$2;.*" |
		sed -E "s/^;//; s/\.abi0//g; s/$GLUE//g"
}

# Prints the stack that runtime.Callers() reported for a case.
go_callers() {
	sed -En "s/$GLUE//g; s/^$1;//p" "$scratch/output"
}

same() {
	[[ $1 == "$2" && $1 ]] || ! printf '    seen %s\nexpected %s\n' "$1" "$2"
}

only_go() {
	same "$(seen "$1" main.sample)" "$(go_callers "$1")"
}

go_calls_c() {
	same "$(seen go_c c_inner)" 'c_inner;c_outer;main.callC;main.main;runtime.main;runtime.goexit'
}

go_calls_c_calls_go() {
	same "$(seen go_c_go main.sample)" \
		"$(go_callers go_c_go | sed 's/main.calledFromC;/&calledFromC;c_inner;c_outer;/')"
}

c_thread_calls_go() {
	same "$(seen c_go main.sample | sed -E 's/[^;]*clone3?$/clone/')" \
		"$(go_callers c_go |
		   sed 's/runtime.goexit$/calledFromC;c_inner;c_outer;c_thread;start_thread;clone/')"
}

run_cases module_finds_each_root 'only_go main' 'only_go goroutine' go_calls_c \
	go_calls_c_calls_go c_thread_calls_go
