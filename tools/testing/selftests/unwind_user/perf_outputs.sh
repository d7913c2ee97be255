#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The ways in which perf record --call-graph sframe can write its output.

. ./selftest.sh
. ./steps.sh

wait_for_tables

pipe() {
	perf record --no-bpf-event -o - --call-graph sframe -e "$PARENT" -- ./steps parent \
		2>"$scratch/log" | tee "$scratch/piped" | samples -i - |
		are "steps parent $CALLERS"
	perf report -i - --stdio --no-children --sort comm -g folded,0,callee \
		< <(cat "$scratch/piped") 2>"$scratch/log" | grep 'parent;inner;outer;main;.*;_start$'
}

# Usage: injected PERF_INJECT_ARGUMENTS...
# Through files: in a pipe, perf inject spoils any recording of a tracepoint.
injected() {
	record -e "$PARENT" -- ./steps parent
	perf inject "$@" -i "$scratch/data" -o "$scratch/injected"
	samples -i "$scratch/injected" | are "steps parent $CALLERS"
}

# Usage: written_with OPTION
written_with() {
	rm -rf "$scratch"/data*
	record "$1" -e "$PARENT,syscalls:sys_enter_sched_setaffinity" -- \
		./steps moves 0 moves 1 parent
	samples | are "steps moves $CALLERS" "steps moves $CALLERS" "steps parent $CALLERS"
	rm -r "$scratch"/data*
}

# The ring buffer goes round several times, so the maps are kept in another.
overwritten() {
	local calls

	read -ra calls <<<"$(printf 'parent %.0s' {1..500})"
	record -m 4 -e dummy:u -e "$PARENT/overwrite/" -- ./steps "${calls[@]}"
	samples >"$scratch/samples"
	(($(wc -l <"$scratch/samples") < 500))
	uniq "$scratch/samples" | are "steps parent $CALLERS"
}

run_cases pipe injected 'injected --build-ids' 'written_with -z' 'written_with --threads' \
	'written_with --overwrite' overwritten
