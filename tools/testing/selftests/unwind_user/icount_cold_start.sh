#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The first recording after loading, with the module's defaults. The guest's clock counts
# instructions, so the time that a task may wait buys about what it does on hardware.

. ./selftest.sh

# Usage: first_recording_is_whole PROGRAM PERCENT
first_recording_is_whole() {
	reload_module
	grep -qx 'tables 0' /proc/unwind_user/stats
	perf_record --call-graph sframe -F 1000 -- workloads/run "$1"
	python3 -B whole_stacks.py --explain --at-least "$2" "$scratch/data"
}

# Documentation/figures.rst has today's shares. These bounds leave room for Debian's updates.
run_cases 'first_recording_is_whole sqlite3 90' 'first_recording_is_whole python3 70'
