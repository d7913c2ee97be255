#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sframe-perf can do what Debian's perf can.

. ./selftest.sh
. ./steps.sh

wait_for_tables

# The system's perf, which the helpers must not run.
mkdir "$scratch/bin"
ln -s /bin/false "$scratch/bin/perf"
export HOME=$scratch

ours() {
	PATH=$scratch/bin:$PATH sframe-perf "$@"
}

features_of() {
	"$1" version --build-options | awk '$3 == "on" { print $1 }' | sort
}

has_the_features_of_debians() {
	features_of perf-latest >"$scratch/debians"
	grep -q libpython "$scratch/debians"
	features_of sframe-perf | comm -13 - "$scratch/debians" | diff /dev/null -
}

scripts_are_listed_and_run() {
	ours script -l | grep stackcollapse
	record -e cpu-clock -- sh -c 'timeout 1 ./steps spins || true'
	ours script report stackcollapse -i "$scratch/data" 2>"$scratch/log" |
		grep 'main;outer;inner;spins [0-9]'
}

archive_has_the_files() {
	perf record -o "$scratch/data" --no-bpf-event --no-buildid-mmap --call-graph sframe \
		-e "$PARENT" -- ./steps parent 2>"$scratch/log"
	ours archive "$scratch/data"
	tar -xOf "$scratch/data.tar.bz2" --wildcards '*/steps/*/elf' | cmp steps -
}

# Not "stat --bpf-counters": Debian's 6.12 denies that program a helper.
bpf_skeleton_counts() {
	ours ftrace latency --use-bpf -T __x64_sys_getppid -- ./steps parent parent 2>&1 |
		grep -E 'count: +2$'
}

vendor_metrics_are_known() {
	PERF_CPUID=AuthenticAMD-25-1-1 ours list --raw-dump metric |
		grep -ow all_l2_cache_accesses
}

names_are_demangled() {
	local name

	for name in _ZN5space8functionEi _RNvC5crate8function; do
		printf '.globl %s\n.type %s, @function\n%s: ret\n.size %s, 1\n' "$name"{,,,}
	done | as -o "$scratch/names.o"
	ld -shared -o "$scratch/names.so" "$scratch/names.o"
	ours probe -x "$scratch/names.so" --funcs --filter '*function*' | uniq |
		are crate::function 'space::function(int)'
}

debuginfod_is_asked() {
	local id

	id=$(readelf -n steps | sed -n 's/.*Build ID: //p')
	install -D steps "$scratch/server/buildid/$id/debuginfo"
	strip -o "$scratch/stripped" steps
	ours --buildid-dir "$scratch/cache" buildid-cache --debuginfod="file://$scratch/server" \
		--add "$scratch/stripped"
	cmp steps "$scratch/cache/.build-id/${id:0:2}/${id:2}/debug"
}

run_cases has_the_features_of_debians scripts_are_listed_and_run archive_has_the_files \
	bpf_skeleton_counts vendor_metrics_are_known names_are_demangled debuginfod_is_asked
