#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Whatever its CFI says, a program with frame pointers gets no worse stacks with the module.

. ./selftest.sh

wait_for_tables

# Usage: record PROGRAM MODE NAME
# Leaves the user callers of each sample in $scratch/NAME, and the true ones in $scratch/truth.
record() {
	local frame callers shown_early=0

	# perf shows the callers of a deferred chain at their calls.
	[[ $2 != sframe ]] || shown_early=1
	perf_record --call-graph "$2" --user-callchains -e syscalls:sys_enter_getppid -- "./$1" \
		>"$scratch/truth"
	perf script -i "$scratch/data" -F ip --no-inline | awk -v RS= '{ $1 = ""; print }' |
		while read -r -a callers; do
			for frame in "${callers[@]}"; do
				printf ' %x' $((0x$frame + shown_early))
			done
			echo
		done >"$scratch/$3"
}

# Usage: begins_with_truth NAME
# The truth ends in main(), as the kernel's walk does: the C library keeps no frame pointer.
begins_with_truth() {
	[[ -s $scratch/truth ]]
	paste "$scratch/truth" "$scratch/$1" |
		awk -F '\t' '$1 == "" || index($2 " ", $1 " ") != 1 { print; bad = 1 } END { exit bad }'
}

is_never_worse() {
	local name

	unload_module
	record "$1" fp kernel
	begins_with_truth kernel

	modprobe unwind_user
	record "$1" fp cold
	record "$1" sframe deferred
	record "$1" fp warm
	for name in cold deferred warm; do
		echo "$name"
		begins_with_truth $name
	done
}

run_cases 'is_never_worse false_cfi_1' 'is_never_worse false_cfi_2' 'is_never_worse false_cfi_3'
