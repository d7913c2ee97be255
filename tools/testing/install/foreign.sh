#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# In a clean arm64 or s390x guest: the cross-built packages. DKMS builds the module there.
# The guest's own packages are only unpacked, so it has no sudo for the manual's commands.
# shellcheck disable=SC2317 # The cases are called by name.

# shellcheck source=/dev/null
. ./ktap_helpers.sh
# shellcheck source=tools/testing/selftests/unwind_user/lib/run_cases.sh
. ./run_cases.sh

sysctl -q kernel.kptr_restrict=2
# Other packages' scripts would have done these. DKMS updates no index that is not there.
mkdir -p /usr/local/bin
depmod 2>/dev/null

packages_install() {
	dpkg --install build/deb/*.deb 2>&1 | sed '/files list file for package/d'
	modprobe unwind_user
	[[ $(modinfo -n unwind_user) == */updates/dkms/* ]]
}

selftest_passes() {
	unwindctl selftest
}

sqlite_has_whole_stacks() {
	ln -s "$(command -v sframe-perf)" /usr/local/bin/perf
	unwindctl load sh sqlite3
	perf record -e cpu-clock -F 250 --call-graph sframe -o /tmp/data -- workloads/run sqlite3
	python3 -B whole_stacks.py --explain --at-least 99 /tmp/data
}

packages_are_removed() {
	dpkg --purge unwind-user-{dkms,tools} libunwind-user{0,-dev} sframe-perf 2>&1 |
		sed '/files list file for package/d'
	find /sys/module /lib/modules/ /var/lib/dkms /usr/src -name 'unwind[-_]user*' -prune |
		diff /dev/null -
}

run_cases packages_install selftest_passes sqlite_has_whole_stacks packages_are_removed
