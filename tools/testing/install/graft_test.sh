#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# scripts/graft, on Debian's source of the oldest and the newest kernel. Nothing that is
# built here is run: the kselftests would load the module.
# shellcheck disable=SC2317 # The cases are called by name.

top=$(realpath "$(dirname "$0")/../../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# shellcheck source=tools/testing/install/cases.sh
. "$top/tools/testing/install/cases.sh"

kbuild() {
	make -s -j "$(nproc)" -C "$work/$1/linux" O="$work/$1/objects" "${@:2}"
}

other_directory_is_refused() {
	local message

	if message=$("$top/scripts/graft" "$work" 2>&1); then false; fi
	[[ $message == *'is not a Linux source tree'* ]]
	# rmdir fails if anything was written there.
	rmdir "$work"
	mkdir "$work"
}

second_graft_changes_nothing() {
	local tree=$work/$1/linux pristine

	pristine=$("$top/tools/testing/vm/cached" "tree-$1")
	mkdir "$work/$1"
	cp -a --reflink=auto "$pristine" "$tree"
	"$top/scripts/graft" "$tree"
	"$top/scripts/graft" "$tree/"
	[[ $(cat "$tree"/{init/Kconfig,kernel/Makefile,tools/testing/selftests/Makefile} |
	     grep -c unwind_user) == 3 ]]
}

# Unlike any of Debian's, this configuration has little more than the module needs.
kconfig_offers_the_module() {
	local option

	for option in 64BIT SMP MODULES MODULE_UNLOAD KPROBES PERF_EVENTS FTRACE FUNCTION_TRACER \
		DYNAMIC_FTRACE UPROBE_EVENTS INOTIFY_USER SECURITY; do
		echo "CONFIG_$option=y"
	done >"$work/wanted.config"
	echo CONFIG_UNWIND_USER_{TABLES=m,PERF=y,TRACE=y,PRCTL=y} | xargs -n 1 |
		tee "$work/ours" >>"$work/wanted.config"
	kbuild "$1" KCONFIG_ALLCONFIG="$work/wanted.config" allnoconfig
	[[ $(grep -cFxf "$work/ours" "$work/$1/objects/.config") == 4 ]]
}

module_compiles() {
	kbuild "$1" -k kernel/unwind_user/unwind_user.o
	nm "$work/$1/objects/kernel/unwind_user/unwind_user.o" | grep -w uw_prctl_exit
}

kselftest_finds_the_tests() {
	kbuild "$1" TARGETS=unwind_user INSTALL_PATH="$work/installed" kselftest-install >/dev/null
	grep -x unwind_user:frames_test "$work/installed/kselftest-list.txt"
	[[ -x $work/installed/unwind_user/frames_test ]]
}

run_cases other_directory_is_refused \
	{second_graft_changes_nothing,kconfig_offers_the_module,module_compiles}\ {6.1,latest} \
	'kselftest_finds_the_tests latest'
