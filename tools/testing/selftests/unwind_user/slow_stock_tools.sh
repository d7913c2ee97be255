#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf top and perf trace, as Debian ships them.

. ./selftest.sh
. ./stack_lists.sh
. ./stock.sh

wait_for_tables

# Usage: perf_trace VERSION
perf_trace() {
	unwindctl load ./calls >/dev/null
	"perf-$1" trace --call-graph fp -e getppid -o "$scratch/output" -- ./calls mark mark
	sed 's/.*getppid().*//' "$scratch/output" | fold_stacks 1
	expect_calls 2 marked
}

# A chain that all of a function's samples share is drawn without a branch.
top_has_drawn_it() {
	tr -s ' \n' ';' <"$scratch/output" | grep -E -e "---spinning;$CALLERS;" >/dev/null
}

# Usage: perf_top VERSION
perf_top() {
	local steps

	read -ra steps <<<"$(printf 'spin %.0s' {1..1000})"
	./calls "${steps[@]}" &
	spinner=$!
	trap 'kill $spinner' EXIT
	# Wait for the exec, or the tables of the forked shell would be loaded.
	eventually grep -q 'r-xp.*libhop' "/proc/$spinner/maps"
	unwindctl load --pid "$spinner" >/dev/null

	: >"$scratch/output"
	"perf-$1" top -g --stdio --no-children -e cpu-clock:u -F 199 -d 1 -E 100 -p "$spinner" \
		<>"$(endless_input)" >"$scratch/output" &
	top=$!
	disown -a
	trap 'kill -KILL $spinner $top; top_has_drawn_it || head -n 90 "$scratch/output"' EXIT
	eventually top_has_drawn_it
}

run_cases 'perf_trace 6.1' 'perf_trace 6.12' 'perf_top 6.1' 'perf_top 6.12'
