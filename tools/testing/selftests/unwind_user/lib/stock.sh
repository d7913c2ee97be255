# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Checks on what the stock tools say of programs/calls.c. Source it after stack_lists.sh.
# shellcheck disable=SC2154 # selftest.sh sets $scratch.

CALLERS='inner;hop;outer;main;__libc_start_call_main;__libc_start_main[^;]*;_start'

# Usage: expect_calls MINIMUM LEAF
# In $scratch/stacks, all that begin at LEAF are whole, from the first on.
expect_calls() {
	expect_stacks "$1" 1000 "^$2(;|$)" "^$2;$CALLERS$"
}

# Reads paragraphs that have a frame on each line, with its name as this field.
fold_stacks() {
	awk -v RS= -F '\n' -v field="$1" '{
		for (i = 1; i <= NF; i++) {
			split($i, words, " ")
			printf "%s%s", words[field], i < NF ? ";" : "\n"
		}
	}' >"$scratch/stacks"
}

# Usage: stock_record VERSION PERF_RECORD_ARGUMENTS...
stock_record() {
	local perf=perf-$1
	shift

	"$perf" record --no-buildid --no-bpf-event -o "$scratch/data" "$@" 2>"$scratch/log" ||
		{ cat "$scratch/log" >&2; false; }
	"$perf" script -i "$scratch/data" -F ip,sym --no-inline | fold_stacks 2
}

# Prints the path of a copy of calls. Neither it nor its own library has a table yet.
fresh_calls() {
	local directory

	directory=$(mktemp -d -p "$scratch")
	cp calls libhop.so "$directory"
	echo "$directory/calls"
}

# Prints the path of a FIFO that, opened with <>, is an input that never ends.
endless_input() {
	[[ -p $scratch/input ]] || mkfifo "$scratch/input"
	echo "$scratch/input"
}
