#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# In a clean guest: the packages, by the manual's commands.
# shellcheck disable=SC2317 # The cases are called by name.

# shellcheck source=tools/testing/install/common.sh
. ./common.sh
# shellcheck source=tools/testing/selftests/unwind_user/lib/warm_up.sh
. ./warm_up.sh

packages_install() {
	example install-packages
	[[ $(modinfo -n unwind_user) == */updates/dkms/* && -d /sys/module/unwind_user ]]
	[[ $(unwindctl --version) == "unwindctl $(dpkg-query -W -f '${Version}' sframe-perf)" ]]
	[[ $(unwindctl --version) == "unwindctl $(modinfo -F version unwind_user)" ]]
	dpkg -L unwind-user-dkms | grep /NEWS
	[[ $(modinfo -F signer unwind_user) ]]
}

# Usage: report_shows FUNCTION COMMAND...
report_shows() {
	"${@:2}" >/tmp/report
	grep -m 1 "$1" /tmp/report
}

# The module's parameters are as shipped. An emulated converter may take longer than a stack
# waits for it, so the first recording of a program may begin with cut stacks.
# Usage: has_whole_stacks FUNCTION COMMAND...
has_whole_stacks() {
	cd /home/tester
	report_shows "$@"
	stacks_are_whole sframe-perf 50
	repeat_until_warm report_shows "$@"
	stacks_are_whole sframe-perf
}

python_has_whole_stacks() {
	has_whole_stacks _PyEval_EvalFrameDefault example install-first-run
}

record_sqlite() {
	as_user sudo sframe-perf record --call-graph sframe -- sqlite3 :memory: \
		<"$stage/workloads/orders.sql" >/dev/null
	as_user sudo sframe-perf report
}

sqlite_has_whole_stacks() {
	has_whole_stacks sqlite3_step record_sqlite
}

selftest_passes() {
	unwindctl selftest
}

pages_and_completion_are_there() {
	ls /usr/share/man/man{1/sframe-perf.1,3/unwind_user_backtrace.3,8/unwindctl.8}.gz
	bash -c '. /usr/share/bash-completion/bash_completion
		 for command in unwindctl sframe-perf; do
			 __load_completion $command && complete -p $command || exit
		 done'
}

systems_perf_is_intact() {
	grep ' usr/\(bin\|lib\|share/bash-completion\)/' /var/lib/dpkg/info/linux-perf.md5sums |
		(cd / && md5sum --check --quiet)
	[[ $(command -v perf) == /usr/bin/perf && $(perf --version) == "perf version $(uname -r | cut -d . -f 1,2)."* ]]
}

second_kernel_gets_the_module() {
	local release

	dpkg --install /opt/second-kernel/*.deb
	release=$(basename /lib/modules/*-cloud-*)
	dkms status -k "$release" | grep ': installed'
	[[ $(modinfo -k "$release" -F vermagic unwind_user) == "$release "* ]]
}

# Fakes the headers of a kernel without linux/cleanup.h, with only the files that DKMS reads.
old_kernel_is_passed_over() {
	local release=6.1.0-18-amd64 status=0
	local build=/lib/modules/$release/build

	trap 'rm -r /lib/modules/6.1.0-18-amd64' EXIT
	mkdir -p $build/include/{config,generated,linux}
	touch $build/{Makefile,include/linux/kernel.h}
	cp "/lib/modules/$(uname -r)/build/.config" $build
	cp $build/.config $build/include/config/auto.conf
	echo "#define UTS_RELEASE \"$release\"" >$build/include/generated/utsrelease.h

	/etc/kernel/postinst.d/dkms $release 2>&1 | tee /tmp/log
	grep -q 'cleanup.h.*passed over' /tmp/log
	dkms build "unwind-user/$(modinfo -F version unwind_user)" -k $release || status=$?
	((status == 77))
}

packages_are_removed() {
	local package second_kernel=()

	example install-remove-packages
	find /lib/modules /var/lib/dkms /usr/src -name '*unwind[-_]user.*' -o -name 'unwind-user*' |
		diff /dev/null -
	for package in /opt/second-kernel/*.deb; do
		second_kernel+=("$(dpkg-deb --field "$package" Package)")
	done
	dpkg --purge "${second_kernel[@]}"
}

run_cases packages_install python_has_whole_stacks sqlite_has_whole_stacks selftest_passes \
	library_links_and_runs pages_and_completion_are_there systems_perf_is_intact \
	old_kernel_is_passed_over second_kernel_gets_the_module \
	packages_are_removed nothing_is_left_behind
