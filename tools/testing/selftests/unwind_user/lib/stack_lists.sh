# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Checks on recorded stacks, by the names of their frames. Source it after selftest.sh.
# shellcheck disable=SC2154 # That sets $scratch.

# Usage: record_stacks PERF_RECORD_ARGUMENTS...
# Leaves a line for each stack in $scratch/stacks: "whole;leaf;caller;..." or "cut;leaf;...".
record_stacks() {
	perf_record --call-graph sframe "$@"
	python3 -B whole_stacks.py --list --explain "$scratch/data" >"$scratch/report"
	grep -E '^(whole|cut);' "$scratch/report" >"$scratch/stacks"
	grep -Ev '^(whole|cut);' "$scratch/report"
}

# Usage: count_stacks PATTERN
count_stacks() {
	grep -Ec "$1" "$scratch/stacks" || true
}

# Usage: expect_stacks MINIMUM PER_MILLE PATTERN EXPECTED
# At least MINIMUM stacks match PATTERN, and PER_MILLE of those match EXPECTED too.
expect_stacks() {
	local minimum=$1 per_mille=$2 pattern=$3 expected=$4 all others

	all=$(count_stacks "$pattern")
	grep -E "$pattern" "$scratch/stacks" | grep -Ev "$expected" >"$scratch/others" || true
	others=$(wc -l <"$scratch/others")
	echo "$all stacks match '$pattern', and $others of them are not as expected"
	sort "$scratch/others" | uniq -c | sort -rn | sed -n 1,5p | cut -c -2000
	((all >= minimum && 1000 * (all - others) >= per_mille * all))
}
