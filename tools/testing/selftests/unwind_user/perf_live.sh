#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf top and perf trace, from no tables and without the help that stock tools get.

. ./selftest.sh
. ./steps.sh

wait_for_tables

# Turns the output of perf trace into a line for each stack.
traced_stacks() {
	awk '/steps\)$/ { if ($1 !~ /^__libc_start/) line = line " " $1; next }
	     line { print substr(line, 2); line = "" }
	     END { if (line) print substr(line, 2) }' "$scratch/trace"
}

trace() {
	perf trace "$@" 2>"$scratch/trace" || ! cat "$scratch/trace"
}

trace_of_a_command() {
	reload_module stock_tools=0
	trace --call-graph sframe -e getppid,sched_setaffinity -- ./steps moves 1 moves 0 parent
	traced_stacks | are "moves $CALLERS" "moves $CALLERS" "parent $CALLERS"
}

has_traced() {
	[[ $(traced_stacks) == "$1" ]]
}

# The target sleeps after the call, so no later event brings the stack out.
trace_shows_a_stack_at_once() {
	mkfifo "$scratch/input"
	perf trace --call-graph sframe,3 -e getppid -- ./steps parent waits \
		2>"$scratch/trace" <"$scratch/input" >/dev/null &
	exec 3>"$scratch/input"
	eventually has_traced 'parent inner outer'
	exec 3>&-
	wait $!
}

# In any mode, perf trace follows the maps of its first cgroup only.
trace_of_a_cgroup() {
	make_cgroups
	trace --call-graph sframe -a -e "$PARENT,$GROUP" -G second -- "${IN_EACH_CGROUP[@]}"
	traced_stacks | are "parent $CALLERS" "group $CALLERS"
}

# Usage: top_shows MODE PATTERN
top_shows() {
	start_steps waits spins
	echo >&3
	reload_module stock_tools=0
	mkfifo "$scratch/keys"
	perf top --stdio -d 1 -E 50 -e cpu-clock:u -F 100 -p "$pid" --no-children \
		--call-graph "$1,folded,0,callee" <"$scratch/keys" >"$scratch/top" 2>&1 &
	exec 5>"$scratch/keys"
	rm "$scratch/keys"
	eventually grep -Eqs '^[0-9. ]+% spins' "$scratch/top" || { cat "$scratch/top"; false; }
	echo q >&5
	wait $!
	grep -E '^[0-9. ]+% [^ ]+$' "$scratch/top" | sed -E 's/.* //; s/__libc_start[^;]*;//g' |
		sort -u | are "$2"
}

both_say_how_to_load_the_module() {
	unload_module
	fails_with '*modprobe unwind_user*' perf trace --call-graph sframe -e getppid true
	[[ $(perf top --stdio -e cpu-clock --call-graph sframe -p $$ 2>&1 </dev/null || true) == \
		*'modprobe unwind_user'* ]]
}

run_cases trace_of_a_command trace_shows_a_stack_at_once trace_of_a_cgroup \
	"top_shows sframe spins;${CALLERS// /;}" 'top_shows sframe,2 spins;inner' \
	both_say_how_to_load_the_module
