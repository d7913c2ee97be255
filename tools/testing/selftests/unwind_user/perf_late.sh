#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What perf does while records may come late. It reads a made-up count of waiting stacks.

. ./selftest.sh
. ./steps.sh

wait_for_tables
unwindctl load ./steps >/dev/null

# The file keeps its length, so that perf never finds it empty.
set_waiting() {
	echo "$1" 1<>"$scratch/waiting"
}

# shellcheck disable=SC2016 # It is for the other shell.
PERF=(unshare --mount sh -c 'mount --bind "$0" /proc/unwind_user/waiting_stacks && exec perf "$@"'
      "$scratch/waiting")
RECORD=("${PERF[@]}" record --quiet --no-buildid --no-bpf-event --call-graph sframe -e "$PARENT")

# Usage: rounds_are WAITING WAIT_MS COMPARISON
# The first round releases nothing, so it may always end.
rounds_are() {
	local rounds

	set_waiting "$1"
	echo "$2" >$PARAMETERS/wait_ms
	trap 'echo 120000 >$PARAMETERS/wait_ms' EXIT
	"${RECORD[@]}" --no-buffering -o "$scratch/data" -- \
		sh -c 'for i in 1 2 3; do ./steps parent; sleep 1.2; done'
	samples -i "$scratch/data" | are "steps parent $CALLERS"{,,}
	rounds=$(perf report --stats -i "$scratch/data" | awk '/FINISHED_ROUND/ { print $3 }')
	test "${rounds:-0}" "$3" 1
}

# Its exit is not held, so its events hang up long before its table is there.
killed_workload_loses_no_stack() {
	delay_converter
	# With another size, it shares no table.
	{ cat steps; echo; } >"$scratch/steps"
	chmod +x "$scratch/steps"
	record -e "$PARENT" -- "$scratch/steps" parent dies || true
	samples | are "steps parent $CALLERS"
}

has_switched() {
	compgen -G "$scratch/switched.*"
}

switch_is_put_off() {
	set_waiting 1
	start_steps waits parent waits
	"${RECORD[@]}" --switch-output=1s -o "$scratch/switched" -p "$pid" &
	eventually test -s "$scratch/switched"
	sleep 4
	if has_switched; then false; fi
	set_waiting 0
	eventually has_switched
	kill -INT $!
	wait $! || true
}

# Usage: trace_holds_events [OPTION]
trace_holds_events() {
	set_waiting 0
	rm -f "$scratch"/{in,out,trace}
	mkfifo "$scratch"/{in,out}
	"${PERF[@]}" trace "$@" --call-graph sframe -e getppid -- \
		./steps parent waits parent waits parent \
		2>"$scratch/trace" <"$scratch/in" >"$scratch/out" &
	exec 3>"$scratch/in" 4<"$scratch/out"
	read -r <&4
	eventually has_traced 1
	set_waiting 1
	"${TO_NEXT_WAIT[@]}"
	sleep 2
	has_traced 1
	set_waiting 0
	eventually has_traced 2
	# The end shows the rest, whatever other recordings wait for.
	set_waiting 1
	echo >&3
	wait $!
	has_traced 3
}

has_traced() {
	(($(grep -c '^[[:space:]]*_start' "$scratch/trace") == $1))
}

top_keeps_samples_that_it_held() {
	set_waiting 1
	start_steps waits spins
	echo >&3
	mkfifo "$scratch/keys"
	"${PERF[@]}" top --stdio -d 1 -e cpu-clock:u -F 100 -p "$pid" --call-graph sframe \
		<"$scratch/keys" >"$scratch/top" 2>&1 &
	exec 5>"$scratch/keys"
	eventually grep -qs PerfTop "$scratch/top"
	sleep 4
	if grep spins "$scratch/top"; then false; fi
	# Without newer samples, a slow machine cannot make top fall behind.
	kill "$pid"
	set_waiting 0
	eventually grep -q spins "$scratch/top"
	echo q >&5
	wait $!
	if grep 'drop: [0-9]*/[1-9]' "$scratch/top"; then false; fi
	grep -q 'drop: 0/0' "$scratch/top"
}

run_cases 'rounds_are 0 120000 -gt' 'rounds_are 1 120000 -le' 'rounds_are 1 0 -gt' \
	killed_workload_loses_no_stack switch_is_put_off trace_holds_events \
	'trace_holds_events --sort-events' top_keeps_samples_that_it_held
