#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The first recording after loading, with the module's defaults. The guest's clock counts
# instructions, so the time that a stack may wait buys about what it does on hardware.

. ./selftest.sh

# Usage: first_recording_is_whole PROGRAM MODE PERCENT [PREFIX...]
first_recording_is_whole() {
	reload_module
	grep -qx 'tables 0' /proc/unwind_user/stats
	perf_record --call-graph "$2" -F 1000 -- "${@:4}" workloads/run "$1"
	python3 -B whole_stacks.py --explain --at-least "$3" "$scratch/data"
}

# Without random addresses, the stack lies at the very end of user space.
run_cases 'first_recording_is_whole sqlite3 sframe 99' 'first_recording_is_whole sqlite3 fp 90' \
	'first_recording_is_whole python3 sframe 99 setarch -R'
