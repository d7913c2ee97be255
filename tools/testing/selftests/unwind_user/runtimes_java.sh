#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each JDK in /opt/runtimes runs programs/Mixed.java, for each client. One runs javac.
# shellcheck disable=SC2154 # folded.sh sets $here and $scratch.

. ./folded.sh
. ./stock.sh

# One method stays interpreted, and the others keep their own frames unless they are small.
OPTIONS=(-Xmx64m -XX:-UsePerfData -XX:CompileCommand=quiet '-XX:CompileCommand=exclude,Mixed::slow*'
	'-XX:CompileCommand=dontinline,Mixed::p*' -cp "$here/mixed.jar")
TIMER=(-e cpu-clock:u -F $((200 / SLOWDOWN)) --proc-map-timeout 60000)
SECONDS_EACH=$((2 * SLOWDOWN))

# Usage: start JDK [OPTION]...
# It sets $pid, and $tid to that of the thread that works. The JVM ends with the case.
start() {
	enter_empty_directory
	mkfifo lines
	"$1/bin/java" "${OPTIONS[@]}" "${@:2}" Mixed 600 "$here/libmixed.so" >lines 2>errors &
	pid=$!
	trap 'kill -KILL $pid' EXIT
	exec 3<lines
	read -r <&3 || ! cat errors
	unwindctl load "$1/bin/java" "$1/lib/server/libjvm.so" "$here/libmixed.so" >/dev/null
	eventually grep -qx work "/proc/$pid"/task/*/comm
	tid=$(grep -lx work "/proc/$pid"/task/*/comm | cut -d / -f 5)
}

# Usage: is_right MINIMUM PERCENT
is_right() {
	python3 -B "$here/java_stacks.py" "$here/mixed.listing" Mixed out.folded "$@"
}

# Usage: most_stacks_match PATTERN
# The stacks are in $scratch/stacks, from the innermost frame.
most_stacks_match() {
	local all matching

	all=$(wc -l <"$scratch/stacks")
	matching=$(grep -Ec "$1" "$scratch/stacks") || true
	echo "$matching of $all match $1"
	((all >= 50 && 100 * matching >= 97 * all)) || ! grep -Evm 5 "$1" "$scratch/stacks"
}

# Usage: record_and_fold [OPTION]...
record_and_fold() {
	perf_record --call-graph sframe "${TIMER[@]}" "$@" -t "$tid" -- sleep $SECONDS_EACH
	perf script -i "$scratch/data" -F ip,sym --no-inline >frames
	fold_stacks 2 <frames
}

names() {
	start "$@"
	profile -F $((400 / SLOWDOWN)) -d $((2 * SECONDS_EACH)) -p "$pid"
	is_right 100 98
	(($(weight ';Mixed.round;Mixed.down;Java_Mixed_down;') && $(weight ';call_stub;Mixed.up')))
	unwindctl status | grep 'HotSpot [0-9]'
}

perf_with_and_without_names() {
	start "$1"
	record_and_fold --runtime-frames
	most_stacks_match 'Mixed\.run;.*java\.lang\.Thread\.run;.*call_stub;.*;start_thread;'

	record_and_fold
	most_stacks_match ';JavaCalls::call_virtual.*;start_thread;'
	test "$(grep -Ec '^\s*4[0-9a-f]{15} |Mixed\.' frames || true)" = 0
}

stock_tools() {
	start "$1"
	stock_record 6.12 -g "${TIMER[@]}" -t "$tid" -- sleep $SECONDS_EACH
	most_stacks_match ';JavaCalls::call_virtual.*;start_thread;'

	# The first stacks are cut, so there must be enough for those not to count.
	bpftrace -q -e "profile:hz:$((99 / SLOWDOWN)) /tid == $tid/ {
			printf(\"\n%s\n\", ustack); @n++; if (@n == 500) { exit() } }
		END { clear(@n) }" |
		fold_stacks 1
	most_stacks_match ';start_thread'
}

# Its first stacks wait as copies, until libjvm has been converted.
first_recording() {
	enter_empty_directory
	reload_module
	profile -F $((100 / SLOWDOWN)) -- "$1/bin/java" "${OPTIONS[@]}" Mixed $((5 * SECONDS_EACH))
	is_right 100 95
}

# It is recorded from its start, while it loads and compiles its own classes.
javac() {
	enter_empty_directory
	unwindctl load "$1/bin/java" "$1/lib/server/libjvm.so" >/dev/null
	profile -F 50 -- "$1/bin/java" "${OPTIONS[@]}" Compile 60 -d . "$here/Mixed.java"
	grep -Eo '\<com\.sun\.tools\.javac\.[^;/]*\.[^;/.]*[; ]' out.folded | sed 's/\.[^.]*$//' |
		sort -u | xargs "$1/bin/javap" -J-XX:TieredStopAtLevel=1 -c -p >listing
	python3 -B "$here/java_stacks.py" listing com.sun.tools.javac. out.folded 500 98
}

cases=()
for jdk in /opt/runtimes/*jdk*; do
	[[ ! -d $jdk ]] || cases+=("names $jdk" "perf_with_and_without_names $jdk")
done
[[ ${#cases[@]} != 0 && -e mixed.jar ]] || { echo 'Bail out! No JDK, here or at the build'; exit 1; }
cases+=("names $jdk -XX:+PreserveFramePointer -XX:TieredStopAtLevel=1")
if command -v bpftrace perf-6.12 >/dev/null; then
	cases+=("stock_tools $jdk")
fi
((SLOWDOWN > 1)) || cases+=("javac $jdk")
run_cases "${cases[@]}" "first_recording $jdk"
