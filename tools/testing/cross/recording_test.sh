#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: recording_test.sh ARCH KERNEL
# Records in a guest of that architecture, and reads the recording on this machine.
# shellcheck disable=SC2317 # The cases are called by name.
set -euo pipefail

arch=$1 kernel=$2
top=$(realpath "$(dirname "$0")/../../..")
vm=$top/tools/testing/vm
PATH=$(dirname "$("$vm/cached" perf)"):$PATH
root=$("$vm/cached" "root-$arch")
release=$(cut -d . -f 1 /etc/debian_version)

cd "$(mktemp -d)"
trap 'rm -r "$PWD"' EXIT
chmod 755 .
cp -r "$top/tools/demo/workloads" "$top/tools/testing/cross/read_recording" .
mkdir guest host

# Several threads, and two events, so that the records' IDs matter.
"$vm/run" --arch "$arch" --kernel "$kernel" --userland "$release" --dir . -- sh -ec '
	sysctl -q kernel.kptr_restrict=2
	unwindctl load sh sqlite3 xz >/dev/null
	perf record --call-graph sframe -e cpu-clock/freq=200/u -e page-faults/period=20/u \
		--no-buildid --no-bpf-event -o perf.data -- \
		sh -c "workloads/run sqlite3; workloads/run xz"
	./read_recording guest' 2>&1 | sed 's/^/# /'
./read_recording host --symfs "$root" 2>&1 | sed 's/^/# /'

samples_have_deep_stacks() {
	(($(grep -c ' sqlite3_step ' host/script) >= 100))
}

report_has_deep_stacks() {
	(($(grep -c '__libc_start_main.*;sqlite3_step;' host/report) >= 10))
}

host_and_guest_agree_on() {
	diff "guest/$1" "host/$1" | head -n 20
}

# shellcheck source=tools/testing/install/cases.sh
. "$top/tools/testing/install/cases.sh"
run_cases samples_have_deep_stacks report_has_deep_stacks 'host_and_guest_agree_on '{script,report}
