#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# unwindctl status, on the stacks of programs/cut_stacks.S.

. ./selftest.sh

wait_for_tables

# Longer than what the module keeps of a cut's path.
program=$scratch/$(printf 'long%.0s' {1..60})/$'it\'s $(a) \\012\t\n\e[2J\xff+0x1'

# Usage: record PROGRAM
record() {
	perf_record --call-graph sframe,2 -e syscalls:sys_enter_getppid -- "$1"
}

# Usage: has_lines PATTERN... <TEXT. Runs of spaces count as one.
has_lines() {
	local text pattern

	text=$(tr -s ' ' | sed 's/^ //')
	for pattern; do
		if ! grep -qxe "$pattern" <<<"$text"; then
			printf 'no "%s" in\n%s\n' "$pattern" "$text"
			return 1
		fi
	done
}

says_how_to_load_the_module() {
	unload_module
	fails_with '*not loaded*modprobe unwind_user*' unwindctl status
	fails_with '{"loaded": false}*' unwindctl status --json
	modprobe unwind_user
	unwindctl status | has_lines 'Walks: none.*'
}

counts_each_end() {
	install -D cut_stacks "$program"
	# A copy of a stack cannot tell memory that is unreadable from memory that it lacks.
	unwindctl load "$program" >/dev/null
	record "$program"
	unwindctl status | has_lines '10 50.00% root reached' '1 5.00% depth limit' \
		'4 20.00% no rule' '0 0.00% table not ready' '3 15.00% unreadable stack' \
		'2 10.00% bad table'
}

prints_only_text() {
	unwindctl status | LC_ALL=C tr -d '[:print:]\n' | diff /dev/null -
}

# Usage: place_can_be_pasted COUNT FUNCTION
place_can_be_pasted() {
	local place address

	place=$(unwindctl status | sed -n "s/^ *$1  ${2/_/ }[a-z ]*  //p")
	address=$(nm cut_stacks | sed -n "s/^0*\(.*\) t $2_sample$/\1/p")
	{ eval "unwindctl lookup $place" || (($? == 3)); } | has_lines "0x$address <$2+0x.>: .*"
}

json_has_the_exact_path() {
	unwindctl status --json | python3 -IS -c '
import json, os, sys
cuts = json.load(sys.stdin)["cuts"]
got = [(cut["count"], cut["reason"], bytes(cut["path_bytes"])) for cut in cuts]
path = os.fsencode(sys.argv[1])
assert got == [(4, "no_rule", path), (3, "unreadable", path), (2, "bad_table", path)], got
' "$program"
}

dump_makes_the_table_that_the_module_has() {
	local file rows bytes

	for file in target_gaps target_sframe_2.40; do
		record "./$file" </dev/null >/dev/null
		read -r rows bytes < <(grep "/$file$" /proc/unwind_user/tables | cut -f 2,3)
		unwindctl dump "$file" | has_lines "# $file: .*, $rows rows, $bytes bytes .*"
	done
	unwindctl status | has_lines 'sframe+eh_frame .*/target_gaps'
}

shows_others_only_the_counts() {
	local as_tester=(setpriv --reuid tester --regid tester --clear-groups)

	"${as_tester[@]}" unwindctl status | has_lines '3 .*% unreadable stack' '.*only to root.'
	"${as_tester[@]}" unwindctl status --json | has_lines '"cuts": null'
}

# Usage: with_converter PATH COMMAND...
with_converter() {
	local converter result=0

	converter=$(<$PARAMETERS/converter)
	printf %s "$1" >$PARAMETERS/converter
	"${@:2}" || result=$?
	printf %s "$converter" >$PARAMETERS/converter
	return $result
}

# Usage: record_new_copy NAME. Leaves the status in $scratch/status and $scratch/json.
record_new_copy() {
	cp cut_stacks "$scratch/$1"
	unwindctl reset
	record "$scratch/$1"
	unwindctl status >"$scratch/status"
	unwindctl status --json >"$scratch/json"
}

names_the_cause_of_a_missing_table() {
	with_converter /absent record_new_copy unconverted
	has_lines '[0-9]* the converter could not be started' '0 0.00% no rule' \
		'[1-9][0-9]* .*% table not made' <"$scratch/status"
	grep -A 1 'none .*/unconverted$' "$scratch/status" |
		has_lines 'the converter could not be started: .*/absent'
	head -n 2 "$scratch/status" | has_lines 'The converter fails on every file.*' /absent
	has_lines '"name": "converter_missing",' '"path": "/absent"' <"$scratch/json"
	unwindctl status | sed -n 1p | has_lines 'Walks: .*'
}

names_the_memory_limit() {
	local usual

	usual=$(<$PARAMETERS/max_memory_mb)
	echo 0 >$PARAMETERS/max_memory_mb
	record_new_copy too_large || true
	echo "$usual" >$PARAMETERS/max_memory_mb
	has_lines '0 0.00% bad table' '[1-9][0-9]* .*% memory limit' <"$scratch/status"
}

reset_forgets_walks_but_not_tables() {
	local tables

	record "$program"
	tables=$(grep '^tables ' /proc/unwind_user/stats)
	fails_with '*only root*' setpriv --reuid tester unwindctl reset
	unwindctl reset
	unwindctl status | has_lines 'Walks: none since the last reset'
	diff /dev/null /proc/unwind_user/cuts
	grep -qx "$tables" /proc/unwind_user/stats
	record "$program"
	unwindctl status | has_lines 'Walks: 20 since the last reset' '4 20.00% no rule'
}

# Perl makes three samples and stays, while another program has its stacks cut.
shows_one_process() {
	local pid

	unwindctl load perl >/dev/null
	mkfifo "$scratch/go" "$scratch/done"
	cp /usr/bin/perl "$scratch/one perl"
	# shellcheck disable=SC2016 # It is Perl.
	"$scratch/one perl" -e 'open(GO, shift); getppid() for 1..3; open(DONE, ">", shift); sleep' \
		"$scratch/go" "$scratch/done" >/dev/null 2>&1 &
	pid=$!
	with_converter /absent perf_record --call-graph sframe -e syscalls:sys_enter_getppid -p $pid \
		-- sh -c ">$scratch/go; <$scratch/done"
	record "$program"

	unwindctl status --pid $pid >"$scratch/status"
	has_lines "Walks of process $pid: 3" '3 100.00% table not made' 'eh_frame .*/libc.so.6' \
		"none 0 0.0 KiB \\$'$scratch/one perl'" "3 table not made \\$'$scratch/one perl'+0x.*" \
		<"$scratch/status"
	fails_with '' grep long "$scratch/status"
	unwindctl status --pid $pid --json | has_lines "\"pid\": $pid," '"reason": "no_table",'
	fails_with '*only root*' setpriv --reuid tester unwindctl status --pid $pid

	unwindctl reset
	unwindctl status --pid $pid | has_lines "Walks of process $pid: none"
	kill $pid
	wait $pid || true
	fails_with '*no such process*' unwindctl status --pid $pid
}

run_cases says_how_to_load_the_module counts_each_end prints_only_text \
	'place_can_be_pasted 4 no_rule' 'place_can_be_pasted 3 unreadable' \
	'place_can_be_pasted 2 bad_table' json_has_the_exact_path \
	dump_makes_the_table_that_the_module_has shows_others_only_the_counts \
	names_the_cause_of_a_missing_table names_the_memory_limit \
	reset_forgets_walks_but_not_tables shows_one_process
