# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the tests that run perf on programs/steps.c. Source it after selftest.sh.
# shellcheck disable=SC2034,SC2154 # The tests use these names, and selftest.sh sets $scratch.

CALLERS='inner outer main _start'
PARENT=syscalls:sys_enter_getppid
GROUP=syscalls:sys_enter_getpgid

record() {
	perf_record --call-graph sframe "$@"
}

# Usage: start_steps STEPS...
# Returns at their first wait, with $pid set. A line to descriptor 3 ends a wait, and
# descriptor 4 gets one at the next. The process ends with the case.
start_steps() {
	rm -f "$scratch"/{in,out}
	mkfifo "$scratch"/{in,out}
	./steps "$@" <"$scratch/in" >"$scratch/out" &
	pid=$!
	trap 'kill "$pid" 2>/dev/null || true' EXIT
	exec 3>"$scratch/in" 4<"$scratch/out"
	read -r <&4
}

# A command for perf that lasts from one wait to the next.
TO_NEXT_WAIT=(sh -c 'echo >&3 && read -r _ <&4')

# Usage: samples [PERF_SCRIPT_ARGUMENTS...]
# Prints a line for each sample of our programs: the task's name and the user frames,
# except the C library's. On s390x the kernel's addresses look like any others, and all that
# tells its frames is that they come first and have no names.
samples() {
	perf script -i "$scratch/data" -F comm,ip,sym "$@" 2>"$scratch/script.log" |
		awk -v machine="$HOSTTYPE" '
		function finish() { if (line ~ /^(steps|renamed|target)/) print line }
		/^\t/ && machine == "s390x" && line == task && $2 == "[unknown]" { next }
		/^\t/ { if ($1 !~ /^ffff/ && $2 !~ /^__libc_start/) line = line " " $2; next }
		NF { finish(); $1 = $1; line = task = $0 }
		END { finish() }'
}

# Usage: COMMAND | are LINE...
are() {
	diff <(printf '%s\n' "$@") -
}

# Makes the cgroups "first" and "second", which end with the case.
make_cgroups() {
	mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
	mkdir /sys/fs/cgroup/{first,second}
	trap 'rmdir /sys/fs/cgroup/{first,second}' EXIT
}

# shellcheck disable=SC2016 # It is for the other shell.
IN_EACH_CGROUP=(sh -c 'for name in first second .; do
	echo $$ >/sys/fs/cgroup/$name/cgroup.procs && ./steps parent group; done')
