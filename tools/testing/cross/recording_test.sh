#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: recording_test.sh ARCH KERNEL
# Records in a guest of that architecture, and reads the recording on this machine.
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

number=0
check() {
	local name=$1
	shift

	if "$@" | head -n 20 | sed 's/^/# /'; then
		echo "ok $((++number)) $name"
	else
		echo "not ok $((++number)) $name"
	fi
}

has_many() {
	(($(grep -cE "$1" "$2") >= $3))
}

echo '1..4'
check 'the samples have deep stacks' has_many ' sqlite3_step ' host/script 100
check 'the report has deep stacks' has_many '__libc_start_main.*;sqlite3_step;' host/report 10
check 'perf script gives the same stacks' diff guest/script host/script
check 'perf report gives the same stacks' diff guest/report host/report
