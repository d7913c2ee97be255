#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf inject writes files in which Debian's perf 6.1, which knows no deferred records,
# finds the stacks.

. ./selftest.sh
. ./steps.sh

wait_for_tables

joined=$scratch/joined
BOTH=(-e "$PARENT,$GROUP" -- ./steps parent group)

join() {
	perf inject -i "$scratch/data" -o "$joined" "${@:---join-callchains}"
}

stock_samples() (
	# shellcheck disable=SC2317 # samples calls it.
	perf() { perf-6.1 "$@"; }
	samples -i "$joined"
)

has_both_stacks() {
	stock_samples | are "steps parent $CALLERS" "steps group $CALLERS"
}

# Usage: file_is_joined PERF_RECORD_ARGUMENTS...
file_is_joined() {
	rm -rf "$scratch"/data*
	record "$@" "${BOTH[@]}"
	join
	rm -r "$scratch"/data*
	has_both_stacks
}

record_to_pipe() {
	perf record -o - --call-graph sframe "$@" 2>"$scratch/log"
}

pipe_becomes_a_file_with_build_ids() {
	record_to_pipe --no-buildid-mmap "${BOTH[@]}" | perf inject --join-callchains -b -o "$joined"
	has_both_stacks
	perf-6.1 buildid-list -i "$joined" |
		grep "^$(readelf -n steps | sed -n 's/.*Build ID: //p') .*/steps$"
	perf-6.1 report -i "$joined" --stdio --header --no-children --sort comm \
		-g folded,0,callee >"$scratch/report" 2>"$scratch/log"
	grep "os release : $(uname -r)" "$scratch/report"
	grep "of event '$GROUP'" "$scratch/report"
	grep 'group;inner;outer;main;.*;_start$' "$scratch/report"
}

saved_pipe_is_joined() {
	record_to_pipe -z --switch-events "${BOTH[@]}" naps >"$scratch/data"
	join --join-callchains -b
	has_both_stacks
	perf-6.1 script -i "$joined" --show-switch-events -F comm,cpu 2>"$scratch/log" |
		grep -c '\[00.\] PERF_RECORD_SWITCH'
}

output_may_be_a_pipe() {
	record "${BOTH[@]}"
	perf inject --join-callchains -i "$scratch/data" | perf inject --join-callchains >"$joined"
	samples -i "$joined" --no-merge-callchains |
		are "steps parent $CALLERS" "steps group $CALLERS"
}

# Bits 8 to 11 of each sample's misc, which are the reason plus one.
ends() {
	perf-6.1 script -D -i "$joined" 2>"$scratch/log" |
		sed -En 's/.*PERF_RECORD_SAMPLE\(IP, 0x.?(.)..\).*/\1/p'
}

samples_say_how_stacks_end() {
	record -e "$PARENT,$GROUP/max-stack=2/" -- ./steps parent group recurses
	join
	ends | are 1 2 2
	perf evlist -v -i "$joined" >"$scratch/attributes"
	if grep defer_ "$scratch/attributes"; then false; fi
}

# Usage: switch_says_how_its_stack_ends DEPTH BITS
# Its stack is walked at once, and has the reason in markers.
switch_says_how_its_stack_ends() {
	start_steps waits parent naps waits
	record -p "$pid" -e "$PARENT,context-switches/max-stack=$1/" -c 1 -- "${TO_NEXT_WAIT[@]}"
	join
	ends | tail -n 1 | are "$2"
}

# Return addresses are one byte back, and kernel frames do not count towards the depth.
our_perf_shows_the_same() {
	record -e "$PARENT" -- ./steps parent recurses
	join
	perf script -i "$scratch/data" >"$scratch/expected" 2>"$scratch/log"
	perf script -i "$joined" 2>"$scratch/log" | diff "$scratch/expected" -
	(($(grep -c ' descend+' "$scratch/expected") == 126))
}

lose_deferred_records() {
	python3 - "$scratch/data" <<-'END'
	import mmap, struct, sys
	with open(sys.argv[1], "r+b") as file:
	    data = mmap.mmap(file.fileno(), 0)
	at, size = struct.unpack_from("QQ", data, 40)
	end = at + size
	while at < end:
	    kind, _, size = struct.unpack_from("IHH", data, at)
	    if kind == 22:
	        struct.pack_into("Q", data, at + 8, 0)
	    at += size
	END
}

lost_stack_leaves_no_cookie() {
	record "${BOTH[@]}"
	lose_deferred_records
	join
	ends | are f f
	stock_samples | sed 's/ parent$\| group$//' | are steps steps
}

# Small buffers make many rounds, and the children's samples come while their parent's wait.
# In a guest, one CPU's default clock may lag behind another's by more than a round.
many_tasks_stay_in_order() {
	record -m 8 -k monotonic -e "$PARENT,syscalls:sys_enter_clone,sched:sched_waking" -- \
		./steps forks parent parent parent
	join
	perf script -i "$scratch/data" -G -F time,tid --ns >"$scratch/expected" 2>"$scratch/log"
	sort -c -s -n -k 2 "$scratch/expected"
	perf-6.1 script -i "$joined" -G -F time,tid --ns >"$scratch/times" 2>"$scratch/log"
	if grep 'out of order' "$scratch/log"; then false; fi
	sort -c -s -n -k 2 "$scratch/times"
	diff -w <(sort "$scratch/expected") <(sort "$scratch/times")
	(($(perf-6.1 script -D -i "$joined" 2>&1 | grep -c ': PERF_RECORD_FINISHED_ROUND') > 1))
}

sleeps_keep_their_stacks() {
	trap 'sysctl -q kernel.sched_schedstats=0' EXIT
	sysctl -q kernel.sched_schedstats=1
	unwindctl load steps
	record -a -e sched:sched_switch,sched:sched_stat_sleep -- ./steps naps sleeps
	join -s
	stock_samples | grep -E 'naps|sleeps' | are "steps naps $CALLERS" "steps sleeps $CALLERS"
}

remapped_file_keeps_its_stacks() {
	local expected

	record -e cpu-clock:u -- sh -c 'timeout 1 ./steps spins || true'
	expected=$(samples | grep -c "^steps spins $CALLERS")
	join --aslr
	samples -i "$joined" | grep -c "^steps spins $CALLERS" | are "$expected"
}

run_cases file_is_joined 'file_is_joined -z' 'file_is_joined --threads' \
	pipe_becomes_a_file_with_build_ids saved_pipe_is_joined output_may_be_a_pipe \
	samples_say_how_stacks_end 'switch_says_how_its_stack_ends '{'127 1','2 2'} \
	our_perf_shows_the_same lost_stack_leaves_no_cookie \
	many_tasks_stay_in_order sleeps_keep_their_stacks remapped_file_keeps_its_stacks
