#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Loading on a kernel that lacks something, played by a module that asks for another name.

. ./selftest.sh

# Usage: refuses_with PATTERN SED_COMMAND
refuses_with() {
	LC_ALL=C sed "$2" "$(modinfo -n unwind_user)" >"$scratch/altered.ko"
	unload_module
	dmesg --clear
	fails_with '*' insmod "$scratch/altered.ko"
	dmesg | grep "unwind_user: this kernel is not supported: $1"
	[[ ! -e /proc/unwind_user ]]
	modprobe unwind_user
}

# Loading looks this one up late, so there is much to undo.
missing_symbol_is_named() {
	refuses_with '.*perf_iterate_xx' 's/perf_iterate_sb\x00/perf_iterate_xx\x00/g'
}

# As if the kernel had only security_sb_umount.isra.0.
renamed_function_is_named() {
	refuses_with '.*security_sb_umounx' 's/\x00security_sb_umount\x00/\x00security_sb_umounx\x00/g'
}

# The function is there, but its caller has a copy of its own. do_fsync() plays that caller.
inlined_function_is_named() {
	refuses_with 'perf_event_mmap is inlined' 's/mprotect_fixup\x00/do_fsync      \x00/g'
}

run_cases missing_symbol_is_named renamed_function_is_named inlined_function_is_named
