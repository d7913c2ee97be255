#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Loading on a kernel that lacks something, played by a module that asks for another name.
# shellcheck disable=SC2317 # The cases are called by name.

# shellcheck source=tools/testing/selftests/unwind_user/lib/selftest.sh
. ./selftest.sh

# The last stage of loading looks this one up, so there is the most to undo.
missing_symbol_is_named() {
	LC_ALL=C sed 's/perf_iterate_sb\x00/perf_iterate_xx\x00/g' "$(modinfo -n unwind_user)" \
		>"$scratch/altered.ko"
	unload_module
	fails_with '*' insmod "$scratch/altered.ko"
	dmesg | grep 'unwind_user: .*perf_iterate_xx'
	[[ ! -e /proc/unwind_user ]]
	modprobe unwind_user
}

run_cases missing_symbol_is_named
