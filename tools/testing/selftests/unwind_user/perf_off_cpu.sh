#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A task that is still asleep when the recording ends has its user stack.
# shellcheck disable=SC2119 # The arguments of samples are optional.

. ./selftest.sh
. ./steps.sh

wait_for_tables

# Usage: off_cpu EVENT warm|cold PERF_RECORD_ARGUMENTS...
# The process is older than the recording, which lasts until its table is there.
off_cpu() {
	local event=$1 tables=$2

	start_steps waits parent waits waits
	[[ ${3-} ]] || set -- "$@" -p "$pid"
	if [[ $tables == warm ]]; then
		# An earlier sample loads the map and the table that the next walk needs.
		set -- "$@" -e "$PARENT"
	else
		reload_module
	fi
	export pid
	export -f eventually is_settled
	record -e "$event" -c 1 "${@:3}" -- bash -ec 'echo >&3; read -r <&4; eventually is_settled'
	samples | tail -n 1 | are "steps waits $CALLERS"
}

is_settled() {
	[[ $(<"/proc/$pid/stat") == *') S '* ]] && grep -q '/steps$' /proc/unwind_user/tables &&
		sleep 0.5
}

# Only a task in the cgroup can write to its events, so the stack comes when the task wakes.
sleeping_task_in_a_cgroup_has_its_stack_once_it_wakes() {
	start_steps waits waits waits
	reload_module
	make_cgroups
	echo "$pid" >/sys/fs/cgroup/first/cgroup.procs
	trap 'kill $pid; wait $pid || rmdir /sys/fs/cgroup/{first,second}' EXIT
	# A real-time task does not wait for its table, so it falls asleep without one.
	chrt --fifo --pid 1 "$pid"
	export pid
	export -f eventually is_settled
	record -a -e sched:sched_switch -G first -c 1 -- \
		bash -ec 'for _ in 1 2; do echo >&3; read -r <&4; eventually is_settled; done'
	samples | tail -n 2 | are "steps waits $CALLERS" "steps waits $CALLERS"
}

run_cases 'off_cpu sched:sched_switch warm' 'off_cpu context-switches warm -a' \
	'off_cpu sched:sched_switch cold' 'off_cpu sched:sched_switch cold -a' \
	'off_cpu context-switches cold' sleeping_task_in_a_cgroup_has_its_stack_once_it_wakes
