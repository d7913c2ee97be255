#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# unwindctl status, on the stacks of programs/cut_stacks.S.
# shellcheck disable=SC2317 # The cases are called by name.

# shellcheck source=tools/testing/selftests/unwind_user/lib/selftest.sh
. ./selftest.sh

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
	record "$program"
	unwindctl status | has_lines '10 50.00% root reached' '1 5.00% depth limit' \
		'4 20.00% no rule' '0 0.00% table not ready' '3 15.00% unreadable stack' \
		'2 10.00% bad table'
}

prints_only_text() {
	[[ -z $(unwindctl status | LC_ALL=C tr -d '[:print:]\n') ]]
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

	for file in subject_gaps subject_sframe_2.40; do
		record "./$file" </dev/null >/dev/null
		read -r rows bytes < <(grep "/$file$" /proc/unwind_user/tables | cut -f 2,3)
		unwindctl dump "$file" | has_lines "# $file: .*, $rows rows, $bytes bytes .*"
	done
	unwindctl status | has_lines 'sframe+eh_frame .*/subject_gaps'
}

shows_others_only_the_counts() {
	local as_tester=(setpriv --reuid tester --regid tester --clear-groups)

	"${as_tester[@]}" unwindctl status | has_lines '3 .*% unreadable stack' '.*only to root.'
	"${as_tester[@]}" unwindctl status --json | has_lines '"cuts": null'
}

names_the_cause_of_a_missing_table() {
	local parameter=/sys/module/unwind_user/parameters/converter converter

	converter=$(<$parameter)
	cp cut_stacks "$scratch/unconverted"
	printf /absent >$parameter
	record "$scratch/unconverted" || true
	unwindctl status >"$scratch/status" || true
	printf %s "$converter" >$parameter

	has_lines '[0-9]* the converter could not be started' <"$scratch/status"
	grep -A 1 'none .*/unconverted$' "$scratch/status" |
		has_lines 'the converter could not be started: .*/absent'
}

run_cases says_how_to_load_the_module counts_each_end prints_only_text \
	'place_can_be_pasted 4 no_rule' 'place_can_be_pasted 3 unreadable' \
	'place_can_be_pasted 2 bad_table' json_has_the_exact_path \
	dump_makes_the_table_that_the_module_has shows_others_only_the_counts \
	names_the_cause_of_a_missing_table
