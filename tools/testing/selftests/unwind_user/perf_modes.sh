#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What perf record --call-graph sframe can be aimed at, and with which events.

. ./selftest.sh
. ./steps.sh

wait_for_tables

running_process() {
	start_steps waits parent waits
	reload_module
	record -e "$PARENT" -p "$pid" -- "${TO_NEXT_WAIT[@]}"
	samples | are "steps parent $CALLERS"
}

# The second move begins on the recorded CPU and ends on another; the first does the opposite.
one_cpu_and_a_task_that_migrates() {
	reload_module
	record -e "$PARENT,syscalls:sys_enter_sched_setaffinity" -C 1 -- \
		taskset -c 0 ./steps parent moves 1 moves 0 parent moves 1 parent
	samples | are "steps moves $CALLERS" "steps parent $CALLERS"
}

cgroups() {
	make_cgroups
	record -a -e "$PARENT" -G first -e "$GROUP" -G second -- "${IN_EACH_CGROUP[@]}"
	samples | are "steps parent $CALLERS" "steps group $CALLERS"
}

# The first event would be the one to carry the records.
events_of_different_depths() {
	record -e "{$PARENT/max-stack=2/,$GROUP}" \
		-e syscalls:sys_enter_exit_group/max-stack=3/ -- ./steps parent group exits
	samples | are "steps parent inner" "steps group $CALLERS" "steps exits inner outer"
}

# All wait for the same table, and do not get their records in the order of their samples.
# They stay on one CPU, since only a later sample there reports what a member has counted.
leader_sampling_on_all_cpus() {
	reload_module
	record -a -e "{$PARENT,$GROUP}:S" -- taskset -c 0 ./steps forks group parent
	samples -F comm,period,ip,sym >"$scratch/samples"
	(($(grep -c "^steps [0-9]* parent $CALLERS$" "$scratch/samples") == $(wc -l <"$scratch/samples")))
	awk '{ sum += $2 } END { print sum }' "$scratch/samples" | are 100
}

names_and_maps_are_those_of_the_sample() {
	local target='make_system_calls with_variable_frame recurse recurse recurse recurse'

	reload_module
	record -e 'syscalls:sys_enter_prctl,syscalls:sys_enter_execve,syscalls:sys_exit_execve' \
		-e syscalls:sys_enter_exit_group -- ./steps renames executes ./target \
		</dev/null >/dev/null
	samples | sed '1{/^steps _start$/d}' |
		are "steps renames $CALLERS" "renamed executes $CALLERS" 'target _start' \
			"target $target target_main enter_target _start"
}

# Usage: stop_clock TASK
# Gives the task's samples, and all between them, one time. An unstable sched_clock stands still
# like that while a tick is overdue, as a virtual CPU's often is.
stop_clock() {
	perf script -i "$scratch/data" -F comm,time --ns |
		awk -v task="$1" '$1 == task { print $2 }' | tr -d .: >"$scratch/times"
	python3 - "$scratch/data" "$scratch/times" <<-END
		import sys
		first, *_, last = map(int, open(sys.argv[2]))
		data = bytearray(open(sys.argv[1], "rb").read())
		words = memoryview(data)[:len(data) & -8].cast("Q")
		for i, word in enumerate(words):
		    if first < word <= last:
		        words[i] = first
		open(sys.argv[1], "wb").write(data)
	END
}

late_records_under_a_clock_that_stands_still() {
	reload_module
	record -e "$PARENT,$GROUP" -- taskset -c 0 ./steps parent group parent
	stop_clock steps
	samples | are "steps "{parent,group,parent}" $CALLERS"
}

# Such a ring buffer has the newest event first.
overwritable_ring_under_a_clock_that_stands_still() {
	unwindctl load ./steps >/dev/null
	record --overwrite -e "$PARENT,$GROUP" -- taskset -c 0 ./steps parent group group
	stop_clock steps
	samples | are "steps "{parent,group,group}" $CALLERS"
}

# The file has CPU 0's events first, and so the record before its sample.
migration_under_a_clock_that_stands_still() {
	unwindctl load ./steps >/dev/null
	record -e "$PARENT,syscalls:sys_enter_sched_setaffinity" -- \
		taskset -c 1 ./steps moves 0 parent
	stop_clock steps
	samples | are "steps "{moves,parent}" $CALLERS"
}

# The write sleeps many times, and its record comes again each time.
order_under_a_clock_that_stands_still() {
	unwindctl load dd cat >/dev/null
	record -e sched:sched_switch,sched:sched_waking -- \
		taskset -c 0 sh -c 'dd if=/dev/zero bs=1M count=1 status=none | cat >/dev/null'
	(($(perf script -i "$scratch/data" -F comm,event | grep -c '^ *dd .*sched_switch') > 3))
	perf script -i "$scratch/data" -F tid,event >"$scratch/order"
	stop_clock dd
	perf script -i "$scratch/data" -F tid,event | diff "$scratch/order" -
}

two_sessions() {
	perf_record --call-graph sframe,2 -e "$PARENT" -- \
		perf record --no-buildid --no-bpf-event -o "$scratch/deep" --call-graph sframe \
		-e "$PARENT,$GROUP" -- ./steps group parent group
	samples | are 'steps parent inner'
	samples -i "$scratch/deep" |
		are "steps group $CALLERS" "steps parent $CALLERS" "steps group $CALLERS"
}

run_cases running_process one_cpu_and_a_task_that_migrates cgroups events_of_different_depths \
	leader_sampling_on_all_cpus names_and_maps_are_those_of_the_sample \
	late_records_under_a_clock_that_stands_still \
	overwritable_ring_under_a_clock_that_stands_still \
	migration_under_a_clock_that_stands_still order_under_a_clock_that_stands_still \
	two_sessions
