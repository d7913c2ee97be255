#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sframe-profile on programs whose call chains and times are known, with the module's defaults.

. ./folded.sh

# Its first caller takes three times as long as its second.
has_known_chains() {
	has_share 50 100 "$TO_MAIN;" "$@"
	within 20 45 $((10 * $(weight "$TO_MAIN;first_caller;burn;" "$@") /
			$(weight "$TO_MAIN;second_caller;burn;" "$@")))
}

# A stored recording may not identify the vDSO, nor the program that a task in execve() enters.
as_stored() {
	awk '{ n = $NF; sub(/ [0-9]+$/, ""); gsub(/;__vdso_[a-z0-9_]*/, ";[vdso]")
		sub(/;_start;\[kernel\]/, ";[unknown];[kernel]"); sum[$0] += n }
		END { for (stack in sum) print stack, sum[stack] }' "$1" | sort
}

formats_agree_with_their_readers() {
	local samples whole

	enter_empty_directory
	profile -F 250 -o out.svg -o out.pb.gz -o out.data -- "$profiled" burn
	has_known_chains
	has_share 95 100 '^profiled;'
	samples=$(weight)
	whole=$((1000 * $(weight '^profiled;_start;') / samples))
	[[ $(tail -n 1 log) =~ ^sframe-profile:\ $samples\ samples,\ ([0-9]+)\.(.)%\ whole,\ 0\ lost ]]
	within $((whole - 1)) $((whole + 20)) "${BASH_REMATCH[1]}${BASH_REMATCH[2]}"
	[[ $(stat -c %a out.* | sort -u) == 600 && $(ls -A) != *.sframe* ]]

	fold_pprof out.pb.gz >pprof.folded
	has_known_chains pprof.folded
	(($(weight '' pprof.folded) == samples))
	"$here/pprof" -raw -symbolize=none out.pb.gz >raw
	grep -qx 'Period: 4000000' raw
	grep -q "^1: .* $profiled $(readelf -n "$profiled" | sed -n 's/.*Build ID: //p') " raw

	perf-6.1 script -i out.data -F ip,sym >script.txt
	(($(grep -c ' first_caller$' script.txt) == $(weight ';first_caller;')))
	(($(grep -c ' __libc_start_main' script.txt) == $(weight ';__libc_start_main;')))

	grep -qF "<title>first_caller ($(weight ';first_caller;') samples" out.svg

	sframe-profile -i out.data -o again.folded 2>again.log
	diff <(as_stored out.folded) <(as_stored again.folded)
	diff <(tail -n 1 log) <(tail -n 1 again.log)
}

converts_recordings() {
	enter_empty_directory
	perf_record --call-graph sframe -z -e cpu-clock/freq=250/u -e page-faults/period=1/u -- \
		"$profiled" burn
	profile -i "$scratch/data"
	has_known_chains
	profile -i "$scratch/data" -e page-faults/period=1/u
	(($(weight) == $(perf script -G -F event -i "$scratch/data" | grep -c page-faults)))

	perf_record -g -e cpu-clock:u -F 250 -- "$profiled" burn
	profile -i "$scratch/data"
	has_known_chains
	grep -q 'share whole not known' log
}

off_cpu_weighs_time() {
	local long short

	enter_empty_directory
	profile --off-cpu -o out.pb.gz -o out.data -- "$profiled" sleep burn >slept
	# A busy host wakes it late, or holds it up between setting the timer and going to sleep.
	read -r long short <slept
	within 750000 $((long + 50000)) "$(weight "^profiled;$TO_MAIN;one_long_sleep;")"
	within 220000 $((short + 50000)) "$(weight "^profiled;$TO_MAIN;ten_short_sleeps;")"
	(($(weight ';burn;') == 0))
	fold_pprof out.pb.gz -sample_index=off_cpu -unit=us >pprof.folded
	within 750000 $((long + 50000)) "$(weight ';one_long_sleep;' pprof.folded)"

	sframe-profile -i out.data -o again.folded
	diff <(as_stored out.folded) <(as_stored again.folded)
}

off_cpu_leaves_out_preemption_and_exits() {
	enter_empty_directory
	# shellcheck disable=SC2016 # It is for that shell.
	profile --off-cpu -a -- taskset 1 sh -c '"$0" burn & "$0" burn; wait; sleep 2' "$profiled"
	within 0 300000 "$(weight '^profiled;')"
	within 1700000 3300000 "$(weight '^sleep;')"
}

sleep_at_the_end_counts() {
	enter_empty_directory
	profile --off-cpu -d 2 -- "$profiled" pause
	within 1500000 2900000 "$(weight "$TO_MAIN;endless_sleep;")"
}

sleep_from_before_counts() {
	enter_empty_directory
	"$profiled" asleep pause &
	trap 'kill $!' EXIT
	eventually test -e asleep
	profile --off-cpu -d 1 -p $!
	within 950000 1850000 "$(weight '^profiled;[asleep before the recording];')"
}

cut_stacks_say_why() {
	enter_empty_directory
	profile -F 250 -- "$profiled" burn deep-burn
	has_share 10 30 '^profiled;[cut: depth limit];recurse;'
	(($(weight '[cut: depth') == $(weight '[cut: depth limit];recurse;')))
	# Only a sample on the way down or up can be whole.
	if grep ';main;recurse;.*;second_caller' out.folded; then false; fi
	[[ $(tail -n 1 log) =~ \ [78][0-9]\.[0-9]%\ whole.*Next:.*perf_event_max_stack ]]

	profile --off-cpu -- "$profiled" deep-sleep
	has_share 90 100 '^profiled;[cut: depth limit];recurse;'
}

ctrl_c_still_writes() {
	enter_empty_directory
	# As from a terminal: to the whole group, of which the command is a part.
	set -m
	sframe-profile -F 100 -o out.folded -o out.data -- "$profiled" burn begun pause &
	eventually test -e begun
	kill -INT -- -$!
	wait $!
	has_known_chains
	[[ -s out.data ]]
}

# The task is nearly always amid a system call, and so when the profile ends.
last_samples_get_their_stacks() {
	enter_empty_directory
	dd if=/dev/urandom of=/dev/null bs=$((512 / SLOWDOWN))K &
	trap 'kill $!' EXIT
	# A host that stalls the guest can keep that call from ending in time.
	for _ in 1 2; do
		profile -F $((500 / SLOWDOWN)) -d 1 -p $!
		(($(weight 'record lost'))) || break
	done
	has_share 50 100 ';__libc_start_main;'
	within 0 0 "$(weight 'record lost')"
}

targets_are_kept_apart() {
	local group='/sys/fs/cgroup/a group' inside outside

	enter_empty_directory
	cp "$profiled" inside
	cp "$profiled" outside
	mkdir "$group"
	./inside burn again &
	inside=$!
	./outside burn again &
	outside=$!
	# shellcheck disable=SC2064 # They are known now.
	trap "kill $inside $outside; wait; rmdir '$group'" EXIT
	echo $inside >"$group/cgroup.procs"

	profile -d 1 -p $outside
	has_share 100 100 '^outside;'
	has_share 90 100 "$TO_MAIN;"
	profile -d 1 -G "$group"
	has_share 100 100 '^inside;'
	profile -d 2 -a
	has_share 20 70 "^inside;$TO_MAIN;"
	has_share 20 70 "^outside;$TO_MAIN;"
	(($(weight '^swapper') == 0))
}

command_keeps_its_streams_and_status() {
	local status=0

	enter_empty_directory
	sframe-profile -F 50 -o out.folded sh -c 'cat; echo err >&2; exit 3' \
		<<<in >stdout 2>stderr || status=$?
	[[ $status == 3 && $(<stdout) == in && -e out.folded ]]
	grep -qx err stderr
	[[ $(tail -n 1 stderr) == 'sframe-profile: '*' samples, '* ]]
}

mistakes_are_named() {
	enter_empty_directory
	fails_with '*must end in one of .svg*' sframe-profile -o out.png -- touch ran
	fails_with '*no/out.svg: No such file*' sframe-profile -o no/out.svg -- touch ran
	fails_with '*no process 4194303' sframe-profile -o out.svg -p 4194303
	fails_with '*no cgroup*' sframe-profile -o out.svg -G nowhere
	fails_with '*nothing: no such command' sframe-profile -o out.svg nothing
	fails_with '*--duration does not go with -i' sframe-profile -o out.svg -i x -d 1
	fails_with '*x: No such file*' sframe-profile -o out.svg -i x
	fails_with '*incompatible file format*' sframe-profile -o out.svg -i /etc/passwd
	perf_record -e cpu-clock -- true
	fails_with '*has no call chains*' sframe-profile -o out.svg -i "$scratch/data"
	fails_with '*off-CPU profile needs*' sframe-profile -o out.svg --off-cpu -i "$scratch/data"
	unload_module
	trap 'modprobe unwind_user' EXIT
	fails_with '*unwind_user*' sframe-profile -o out.svg -- touch ran
	[[ ! $(ls -A) ]]
}

run_cases formats_agree_with_their_readers converts_recordings off_cpu_weighs_time \
	off_cpu_leaves_out_preemption_and_exits sleep_at_the_end_counts sleep_from_before_counts \
	cut_stacks_say_why ctrl_c_still_writes last_samples_get_their_stacks targets_are_kept_apart \
	command_keeps_its_streams_and_status mistakes_are_named
