#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Debian's own programs, which have neither frame pointers nor SFrame.

. ./selftest.sh

wait_for_tables

PROGRAMS=(python3 sqlite3 perl xz)
ENOUGH_STACKS=400
MAX_RECORDINGS=30
WHOLE_PER_MILLE=990

# The programs start side by side, so that one reload leaves them all without tables.
record_all() {
	local mode=$1

	unload_module
	if [[ $mode == sframe ]]; then
		modprobe unwind_user
		grep -qx 'tables 0' /proc/unwind_user/stats
	fi
	perf_record --call-graph "$mode" -e cpu-clock -F $((250 / SLOWDOWN)) -m 16M -- \
		xargs --max-args=1 --max-procs=0 workloads/run <<<"${PROGRAMS[*]}"
	python3 -B count_by_program.py "$scratch/data" >>"$scratch/$mode"
}

# Usage: measure MODE PROGRAM
# Sets "whole" and "stacks". A fast machine needs several recordings to get enough.
measure() {
	local recordings=0

	touch "$scratch/$1"
	while
		read -r whole stacks < <(awk -v program="$2" '
			$1 == program { whole += $2; stacks += $3 }
			END { print whole + 0, stacks + 0 }' "$scratch/$1")
		((stacks < ENOUGH_STACKS))
	do
		((recordings++ < MAX_RECORDINGS))
		record_all "$1"
	done
	echo "$2 with $1: $whole of $stacks user stacks are whole"
}

whole_from_no_tables() {
	measure sframe "$1"
	grep "^$1 " "$scratch/sframe"
	((1000 * whole >= WHOLE_PER_MILLE * stacks))
}

cut_without_the_module() {
	measure fp "$1"
	((10 * whole < stacks))
}

cases=("${PROGRAMS[@]/#/whole_from_no_tables }")
case $(uname -m) in
x86_64)
	cases+=("${PROGRAMS[@]/#/cut_without_the_module }")
	;;
*)
	# arm64's programs do have frame pointers, and s390x's 6.1 has no user stacks to compare.
	ENOUGH_STACKS=1000 WHOLE_PER_MILLE=995
	;;
esac
run_cases "${cases[@]}"
