#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The commands in the manual's pages for users, in their order.

. ./selftest.sh

wait_for_tables

STOCK_TOOLS=/sys/module/unwind_user/parameters/stock_tools

# What the examples take for granted.
set_up_examples() {
	cp -r manual/. "$scratch"
	cd "$scratch" || exit

	mkdir bin
	ln -s "$(command -v perf)" bin/sframe-perf
	ln -s "$(command -v env)" bin/sudo
	PATH=$scratch/bin:$PATH
	# An emulated guest cannot take the usual rate.
	sysctl -q kernel.perf_event_max_sample_rate=100

	echo 'print(sum(range(300000)))' >app.py
	cp /bin/ls app
	cp /bin/true program
	ln -s / copy-of-root
	perf_record --call-graph sframe -- ./app >/dev/null && mv data perf.data

	mkdir /sys/fs/cgroup/container
	perl -e 'for (;;) { open(my $f, "/dev/null"); 1 for 1 .. 20000; select(undef, undef, undef, 0.2) }' &
	export pid=$!
	echo "$pid" >/sys/fs/cgroup/container/cgroup.procs
}

clean_up_examples() {
	kill "$pid"
	wait "$pid"
	rmdir /sys/fs/cgroup/container
	echo Y >$STOCK_TOOLS
	xargs sysctl -q <<<"$settings"
	clean_up
}

whole_stacks() {
	sed -n 's/^end.root //p' /proc/unwind_user/stats
}

# One that collects stacks must also get whole ones.
example() {
	local script=examples/$1.sh before

	before=$(whole_stacks)
	bash -eu -o pipefail "$script" >output 2>&1 || { cat "$script" output; false; }
	if grep -Eq 'profile (-[^i]|--off)|perf (record|trace)|userstacktrace|bpftrace' "$script"; then
		(($(whole_stacks) > before))
	fi
}

settings=$(sysctl kernel.perf_event_max_{stack,sample_rate} | tr -d ' ')
set_up_examples
trap clean_up_examples EXIT

mapfile -t cases < <(basename -a -s .sh examples/*.sh | sed 's/^/example /')
run_cases "${cases[@]}"
