#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# make install-tools, and programs that are built with what it installs.
# shellcheck disable=SC2317 # The cases are called by name.
# shellcheck disable=SC2046 # pkg-config prints words.

top=$(realpath "$(dirname "$0")/../../../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig LD_LIBRARY_PATH=$prefix/lib

# shellcheck source=tools/testing/install/cases.sh
. "$top/tools/testing/install/cases.sh"
cd "$work" || exit

# A build of its own, since guests use the checkout's at the same time.
top_make() {
	env -u MAKEFLAGS make -s -C "$top" BUILD="$work/build" CFLAGS=-O1 LDCONFIG= "$@"
}

tools_install_without_kernel_headers() {
	top_make install-tools prefix="$prefix" KDIR=/nonexistent
	[[ $("$prefix/sbin/unwindctl" --version) == \
		"unwindctl $(pkg-config --modversion unwind_user)" ]]
	grep -F "unwind-user ($(pkg-config --modversion unwind_user))" "$top/debian/changelog"
}

only_prefixed_names_are_defined() {
	nm --defined-only --extern-only -j "$prefix/lib/libunwind_user.a" | grep -v ':$\|^$' >static
	nm --defined-only --dynamic -j "$prefix/lib/libunwind_user.so" | diff static -
	grep -Po '^\w+ \Kunwind_user_\w+' "$prefix/include/unwind_user.h" | sort | diff static -
}

# Usage: agrees_with_glibc COMPILER OPTION...
agrees_with_glibc() {
	local static=

	[[ $* != *-static* ]] || static=--static
	"$@" -Wall -Wextra -Werror -pedantic "$top/tools/testing/host/library/user.c" -x none \
		$(pkg-config $static --cflags --libs unwind_user)
	./a.out
}

# Without .eh_frame_hdr, only libgcc knows the CFI, which the start-up code registers with it.
static_program_without_an_index_falls_back() {
	cc -static "$top/tools/testing/host/library/user.c" $(pkg-config --cflags --libs unwind_user)
	[[ $(readelf -l a.out) != *GNU_EH_FRAME* ]]
	./a.out
}

completion_offers_commands_and_options() {
	# shellcheck source=/dev/null
	. "$prefix/share/bash-completion/completions/unwindctl"
	# shellcheck disable=SC2034 # bash would set these.
	COMP_WORDS=(unwindctl convert) COMP_CWORD=1
	_unwindctl "$prefix/sbin/unwindctl" lo unwindctl
	[[ ${COMPREPLY[*]} == 'load lookup' ]]
	# shellcheck disable=SC2034
	COMP_CWORD=2
	_unwindctl "$prefix/sbin/unwindctl" --e convert
	[[ ${COMPREPLY[*]} == '--elf --extended' ]]
}

typed_prefix_is_understood_or_refused() {
	HOME=$work top_make install-tools 'prefix=~/typed/'
	grep -x "libdir=$work/typed/lib" typed/lib/pkgconfig/unwind_user.pc
	touch my
	if top_make uninstall-tools prefix="$work/my tools" 2>log; then false; fi
	grep 'space in a path' log
	[[ -e my ]]
}

staged_install_is_removed_whole() {
	local headers settings=(DESTDIR="$work/stage" prefix=/usr)

	# Use the kernel headers that suit the host's compiler.
	if grep -q bookworm /etc/os-release; then headers=6.1; else headers=latest; fi
	headers=$("$top/tools/testing/vm/cached" "headers-$headers")
	top_make -j "$(nproc)" install install-man "${settings[@]}" KDIR="$headers" >/dev/null 2>log ||
		{ cat log; false; }
	grep -q /usr/sbin/unwindctl stage/lib/modules/*/updates/unwind_user.ko
	grep -x libdir=/usr/lib stage/usr/lib/pkgconfig/unwind_user.pc
	top_make uninstall "${settings[@]}"
	find stage ! -type d | diff /dev/null -
}

run_cases tools_install_without_kernel_headers only_prefixed_names_are_defined \
	'agrees_with_glibc '{'cc -std=c99','c++ -x c++','cc -O2 -static','cc -O2 -static-pie'} \
	static_program_without_an_index_falls_back completion_offers_commands_and_options \
	typed_prefix_is_understood_or_refused staged_install_is_removed_whole
