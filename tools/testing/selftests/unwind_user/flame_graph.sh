#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Flame graphs from plain "perf script" output, as "make demo" draws them.

. ./selftest.sh

wait_for_tables

export LC_ALL=C.UTF-8

flame_graph() {
	python3 -B flame_graph.py --flamegraph flamegraph.pl "$@"
}

# Usage: draw MODE COMMAND...
draw() {
	perf_record --call-graph "$1" -e cpu-clock:u -F 250 -- "${@:2}"
	perf script -i "$scratch/data" | flame_graph --title '<script/>&' >"$scratch/svg"
	python3 -B list_boxes.py "$scratch/svg" | tee "$scratch/boxes"
}

# Usage: percent NAME [ROW]
# Row 0 is all samples, row 1 has the tasks, and row 2 their outermost frames.
percent() {
	name=$1 awk -v row="${2-}" '
		{ name = $0; sub(/^[0-9]+ [0-9]+ /, "", name) }
		name == ENVIRON["name"] && (row == "" || row == $1) { sum += $2 }
		END { print sum + 0 }' "$scratch/boxes"
}

sframe_stands_on_the_root() {
	draw sframe ./two_callers
	(($(percent two_callers 1) >= 95))
	(($(percent _start 2) >= 95))
	(($(percent first_caller) >= 20 && $(percent second_caller) >= 20))
}

hostile_names_stay_text() {
	local task=$'\t1 x\n<a>;\xff\\\' 7' program

	program=$scratch/$task
	objcopy --redefine-sym main=$'</title><script>&"\\\');x(\'\x01\xff' \
		--redefine-sym first_caller=$'two\n\nlines' \
		--redefine-sym second_caller="$(printf 'é%.0s' {1..200})" \
		--redefine-sym burn='ends in 1000' two_callers "$program"
	draw sframe "$program"
	# perf's text does not show where a task's name begins, so its last line stands for it.
	(($(percent "(a)%3B%FF%5C'%207" 1) >= 95))
	(($(percent _start 2) >= 95))
	# On a slow guest the dynamic loader takes a good part.
	(($(percent "(/title)(script)&\"%5C')%3Bx('%01%FF") >= 50))
	(($(percent two%0A%0Alines) >= 20))
	(($(percent "$(printf 'é%.0s' {1..200})") >= 20))
	(($(percent 'ends in%201000') >= 50))
}

input_without_stacks_is_refused() {
	fails_with 'no stacks in the input*' flame_graph <<<'sh 1 2.000003: 4 cpu-clock: 5 f (/sh)'
}

fp_has_no_root() {
	unload_module
	draw fp ./two_callers
	(($(percent burn) >= 50))
	(($(percent _start) <= 5))
}

cases=(sframe_stands_on_the_root hostile_names_stay_text input_without_stacks_is_refused)
# arm64's C library has frame pointers, and s390x's 6.1 has no user stacks to compare.
[[ $(uname -m) != x86_64 ]] || cases+=(fp_has_no_root)
run_cases "${cases[@]}"
