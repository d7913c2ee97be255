#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf's other subcommands show each stack with what it belongs to.

. ./selftest.sh
. ./steps.sh

wait_for_tables
unwindctl load steps >/dev/null

timehist_shows_each_wait_with_its_stack() {
	record -a -e sched:sched_switch,sched:sched_waking -- ./steps naps sleeps naps
	perf sched timehist -i "$scratch/data" --max-stack 64 2>"$scratch/log" |
		awk '$3 ~ /^steps/ && $4 >= 120 && match($0, /(naps|sleeps) <- inner <- outer/) {
			print ($4 < 800 ? "short" : "long"), substr($0, RSTART, RLENGTH) }' |
		sed -n 1,2p | are {'short naps','long sleeps'}' <- inner <- outer'
}

# The numbers depend on the order of all tasks' events. Debian's perf sorts the joined file.
sched_counts_as_without_deferring() {
	record -a -e sched:sched_switch,sched:sched_waking -- ./steps forks parent
	perf inject --join-callchains -i "$scratch/data" -o "$scratch/joined"
	diff <(perf-latest sched timehist -i "$scratch/joined" --no-call-graph 2>"$scratch/log") \
		<(perf sched timehist -i "$scratch/data" --no-call-graph 2>"$scratch/log") \
		>"$scratch/differences" || ! head "$scratch/differences"
	perf sched timehist -i "$scratch/data" 2>"$scratch/log" | grep -c ' steps\['
}

# A task that is preempted waits where it was, not where the other task went to sleep.
timechart_shows_each_wait_with_its_stack() {
	taskset -c 0 ./steps spins &
	trap 'kill $!' EXIT
	record -C 0 -e sched:sched_switch,sched:sched_wakeup -- taskset -c 0 ./steps naps naps naps
	perf timechart -i "$scratch/data" -o "$scratch/chart.svg" -p "$!" 2>"$scratch/log"
	sed -n '/<desc>Waiting on/,/<\/desc>/p' "$scratch/chart.svg" >"$scratch/waits"
	grep -c ' spins$' "$scratch/waits"
	if grep ' naps$' "$scratch/waits"; then false; fi
}

# Both CPUs take their ticks at the same time, and only one of them runs the program.
kwork_shows_each_work_with_its_stack() {
	taskset -c 0 ./steps spins &
	trap 'kill $!' EXIT
	record -a -e irq:softirq_entry,irq:softirq_exit,irq:softirq_raise -- \
		taskset -c 1 sh -c 'timeout 3 sha1sum /dev/zero || true'
	perf kwork -k softirq timehist -i "$scratch/data" -g --max-stack 64 2>"$scratch/log" |
		awk '/spins <- inner/ { print $3 }' | sort -u | are '[0000]'
}

# Unlike a system call's, this tracepoint has kernel frames before them.
json_has_the_user_frames() {
	record -e task:task_rename -- ./steps renames
	perf data convert -i "$scratch/data" --force --to-json "$scratch/json" 2>"$scratch/log"
	sed -En 's/.*"symbol": "(.*)".*/\1/p' "$scratch/json" | grep -v __libc_start | tail -n 5 |
		xargs | are "renames $CALLERS"
}

python_gets_the_user_frames() {
	record -e "$PARENT" -- ./steps parent
	cat >"$scratch/names.py" <<-'END'
	def trace_unhandled(name, context, fields, sample):
	    print(*(frame["sym"]["name"] for frame in sample["callchain"] if "sym" in frame))
	END
	perf script -i "$scratch/data" -s "$scratch/names.py" 2>"$scratch/log" |
		grep 'parent inner outer main .* _start$'
}

run_cases timehist_shows_each_wait_with_its_stack sched_counts_as_without_deferring \
	timechart_shows_each_wait_with_its_stack kwork_shows_each_work_with_its_stack \
	json_has_the_user_frames python_gets_the_user_frames
