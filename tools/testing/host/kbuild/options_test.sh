#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: options_test.sh OUTPUT-DIR
#
# Kconfig decides what is built. The builds need nothing that only Debian has, and say why
# they refuse a kernel or a source tree.
# shellcheck disable=SC2317 # The cases are called by name.

top=$(realpath "$(dirname "$0")/../../../..")
output=$(realpath -m "$1")
# One function from each of CONFIG_UNWIND_USER_PRCTL and CONFIG_UNWIND_USER_TRACE
OPTIONAL_SYMBOLS='uw_prctl_exit|uw_log_stack'

# shellcheck source=tools/testing/install/cases.sh
. "$top/tools/testing/install/cases.sh"

# Usage: says PATTERN COMMAND...
# The command has to fail, and one line of its output to match.
says() {
	if "${@:2}" >"$output/log" 2>&1; then false; fi
	(($(grep -Ec "$1" "$output/log") == 1)) || ! cat "$output/log"
}

top_make() {
	env -u MAKEFLAGS make -s -C "$top" BUILD="$output/build" "$@"
}

# Copies the kernel headers that suit the host's compiler, without the files that other
# distributions may lack. Sets $headers and $common to the copy's two directories.
copy_headers() {
	local kernel original copy=$output/kernel

	if grep -q bookworm /etc/os-release; then kernel=6.1; else kernel=latest; fi
	original=$("$top/tools/testing/vm/cached" "headers-$kernel")
	headers=$copy/usr/src/${original##*/}
	original=${original%/usr/src/*}
	rm -rf "$copy"
	mkdir -p "$copy/usr/lib"
	cp -a "$original/usr/src" "$copy/usr"
	cp -a "$original"/usr/lib/linux-kbuild* "$copy/usr/lib"
	sed -i "s|$original|$copy|" "$headers/Makefile"
	common=$(echo "$copy"/usr/src/*-common)
	rm -r "$headers"/{.config,.kernelvariables} "$copy"/usr/lib/linux-kbuild*/scripts/kconfig
}

options_decide_what_is_built() {
	local module=$output/module/unwind_user.ko

	"$top/tools/testing/vm/kbuild" --kernel 6.1 --output "$output/module" -s \
		CONFIG_UNWIND_USER_{PRCTL,TRACE}=n CONFIG_UNWIND_USER_CONVERTER=/opt/elsewhere
	nm "$module" >"$output/symbols"
	grep -qw uw_perf_init "$output/symbols"
	if grep -Ew "$OPTIONAL_SYMBOLS" "$output/symbols"; then false; fi
	grep -q /opt/elsewhere "$module"
}

bare_headers_give_a_module_with_the_version() {
	copy_headers
	top_make -j "$(nproc)" module KDIR="$headers" >"$output/log" 2>&1 ||
		{ cat "$output/log"; false; }
	grep -F "unwind-user ($(PATH=$PATH:/usr/sbin modinfo -F version \
		"$output"/build/module/*/unwind_user.ko))" <(head -n 1 "$top/debian/changelog")
	(($(nm "$output"/build/module/*/unwind_user.ko | grep -Ecw "$OPTIONAL_SYMBOLS") == 2))
}

unfit_kernel_is_refused() {
	copy_headers
	sed -i '/^CONFIG_UPROBES=/d' "$headers/include/config/auto.conf"
	says 'unwind_user needs a kernel with CONFIG_UPROBES=y\.' top_make module KDIR="$headers"

	mv "$common/include/linux/cleanup.h" "$output"
	says 'unwind_user needs Linux 6.5 .*cleanup.h' top_make module KDIR="$headers"
	if grep error: "$output/log"; then false; fi

	# Some older stable series have that header too.
	mv "$output/cleanup.h" "$common/include/linux"
	echo '#define UTS_RELEASE "5.15.200"' >"$headers/include/generated/utsrelease.h"
	says '5.15.200 is neither' top_make module KDIR="$headers"
}

unfit_perf_source_is_refused() {
	local tree=$output/linux

	says 'not a Linux source tree' top_make perf LINUX="$top"
	install -D /dev/null "$tree/tools/perf/Makefile.perf"
	printf 'VERSION = 6\nPATCHLEVEL = 12\nSUBLEVEL = 9\n' >"$tree/Makefile"
	says 'Linux 6.12.9 is too old' top_make perf LINUX="$tree"
	printf 'VERSION = 7\nPATCHLEVEL = 10\nSUBLEVEL = 0\n' >"$tree/Makefile"
	says 'does not apply to this Linux 7.10.0' top_make perf LINUX="$tree"
	PKG_CONFIG_LIBDIR=/nonexistent says 'development files of: .*libtraceevent' \
		top_make perf LINUX="$tree"
}

without_apt_the_packages_are_named() {
	mkdir -p "$output/bin"
	ln -sf /usr/bin/{echo,fold,sed,sort,xargs} "$output/bin"
	says 'no apt' env PATH="$output/bin" "$top/scripts/install-packages" \
		"$top/scripts/packages/build"
	grep -q libseccomp-dev "$output/log"
}

mkdir -p "$output"
run_cases options_decide_what_is_built bare_headers_give_a_module_with_the_version \
	unfit_kernel_is_refused unfit_perf_source_is_refused without_apt_the_packages_are_named
