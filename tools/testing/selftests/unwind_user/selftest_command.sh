#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# unwindctl selftest passes where the module works, and says what is wrong where it does not.

. ./selftest.sh

PMUS=/sys/bus/event_source/devices
TRACEFS=/sys/kernel/tracing
WALKS=(deferred immediate 'signal deferred' 'signal immediate' trigger)
STAND_IN=$scratch/converter

# The converter is not root.
chmod 755 "$scratch"

# Usage: selftest STATUS [COMMAND THAT STARTS IT...]
selftest() {
	local expected=$1 status=0
	shift

	"$@" unwindctl selftest >"$scratch/output" || status=$?
	sed '1,/^$/d' "$scratch/output"
	((status == expected))
}

# Usage: says RESULT CHECK PATTERN
says() {
	grep -Eq "^$1 +$2  +$3" "$scratch/output"
}

advises() {
	grep -q "^ *Remedy: .*$1" "$scratch/output"
}

# Usage: all_walks RESULT PATTERN
all_walks() {
	local check

	for check in "${WALKS[@]}"; do
		says "$1" "$check" "$2"
	done
}

# Usage: change FILE VALUE
# It lasts until the case ends.
change() {
	# shellcheck disable=SC2064 # It is the present value that is to come back.
	trap "echo '$(<"$1")' >$1" EXIT
	echo "$2" >"$1"
}

# A run that passes comes first, so that the module has every table that it can keep.
replace_converter() {
	selftest 0 >/dev/null
	printf '#!/bin/sh\n%s\n' "$1" >"$STAND_IN"
	chmod 755 "$STAND_IN"
	change $PARAMETERS/converter "$STAND_IN"
}

# Usage: in_mount_namespace SET_UP COMMAND...
in_mount_namespace() {
	unshare --mount sh -ec "$1"'; exec "$@"' sh "${@:2}"
}

core_pmu() {
	compgen -G "$PMUS/@(cpu|cpu_core|armv*)" | head -1 || true
}

settings() {
	grep -r . $PARAMETERS
	sysctl kernel.perf_event_{paranoid,max_stack}
	ls $TRACEFS/instances
}

passes_at_once_after_loading() {
	local before

	reload_module
	before=$(settings)
	selftest 0
	says ok converter "$(<$PARAMETERS/converter) made"
	all_walks ok '.*all [0-9]+ frames'
	[[ $(settings) == "$before" ]]
	grep -qF "kernel: $(uname -r) " "$scratch/output"
}

cycles_are_sampled_or_skipped() {
	selftest 0
	if [[ $(core_pmu) ]]; then
		says ok '.*cycles deferred' '.*all [0-9]+ frames'
		says ok '.*cycles immediate' '.*all [0-9]+ frames'
	else
		(($(grep -c '^skipped  *cycles.*no PMU' "$scratch/output") == 4))
	fi
}

# The machine's one PMU, if it has any, is shown as two.
each_kind_of_core_is_sampled() {
	local pmu name result=skipped

	pmu=$(core_pmu)
	mkdir -p "$scratch"/pmus/{big,little,absent}
	for name in big little absent; do
		if [[ $pmu ]]; then cat "$pmu/type"; else echo 4; fi >"$scratch/pmus/$name/type"
	done
	echo 0 >"$scratch/pmus/big/cpus"
	echo "$(($(nproc) - 1))-$(nproc)" >"$scratch/pmus/little/cpus"
	echo 1000,1002-1003 >"$scratch/pmus/absent/cpus"

	selftest 0 in_mount_namespace "mount --bind $scratch/pmus $PMUS"
	[[ -z $pmu ]] || result=ok
	says $result 'big/cycles deferred' ''
	says $result 'little/cycles deferred' ''
	says skipped absent '.*none of this PMU'
}

json_parses() {
	local name=$'/no/such/\e[2J\xff'

	unwindctl selftest --json >"$scratch/good"
	change $PARAMETERS/converter "$name"
	fails_with '' sh -c "unwindctl selftest --json >$scratch/bad"
	python3 - "$scratch"/{good,bad} <<-'EOF'
		import json, os, sys
		good, bad = (json.load(open(path, encoding="ascii")) for path in sys.argv[1:])
		assert good["passed"] is True and bad["passed"] is False
		assert good["system"]["kernel"].split()[0] == os.uname().release
		assert good["system"]["parameters"]["stock_tools"] == "Y"
		assert {"name": "module", "result": "ok", "text": "loaded", "remedy": None} in good["checks"]
		failed, = (check for check in bad["checks"] if check["result"] == "failed")
		assert failed["text"].startswith("/no/such/\x1b[2J\ufffd") and failed["remedy"]
	EOF

	selftest 1
	says FAILED converter '/no/such/\\033\[2J\\377'
}

fails_without_the_module() {
	trap 'modprobe unwind_user' EXIT
	unload_module
	selftest 1
	says FAILED module 'the module is not loaded'
	advises 'modprobe unwind_user'
}

fails_for_an_ordinary_user() {
	selftest 1 setpriv --reuid nobody --regid nogroup --clear-groups
	says FAILED module '.*needs root'
	advises sudo
}

# A converter waits a little for another file.
stand_in_has_ended() {
	! grep -qsx converter /proc/[0-9]*/comm
}

names_a_missing_converter() {
	selftest 0 >/dev/null
	install "$(<$PARAMETERS/converter)" "$STAND_IN"
	change $PARAMETERS/converter "$STAND_IN"
	selftest 0 >/dev/null
	rm "$STAND_IN"
	eventually stand_in_has_ended
	selftest 1
	says FAILED converter "$STAND_IN: the converter could not be started"
	advises 'install unwindctl'
}

names_a_killed_converter() {
	replace_converter 'kill -SYS $$'
	selftest 1
	says FAILED converter "$STAND_IN: the converter (ended without a result|was killed)"
	says skipped walks ''
}

notices_that_the_converter_is_off() {
	change $PARAMETERS/converter ''
	selftest 1
	says FAILED converter 'the converter is switched off'
}

# Usage: always_convert_to FILE
always_convert_to() {
	unwindctl convert --extended -o "$scratch/table" "$1" >/dev/null
	chmod 644 "$scratch/table"
	replace_converter "exec /bin/cat $scratch/table"
}

notices_wrong_rules() {
	always_convert_to one_function_near.so
	selftest 1
	says ok converter "$STAND_IN made"
	all_walks FAILED '.*(is|are) (wrong|cut)'
	[[ $HOSTTYPE != x86_64 ]] || says FAILED deferred '.*wrong: frame 1 is'
}

# The module then follows frame pointers, which must not be enough.
notices_rules_for_other_code() {
	always_convert_to one_function_far.so
	selftest 1
	says ok converter "$STAND_IN made"
	all_walks FAILED '.*(is|are) (wrong|cut)'
}

# After its first 8 bytes, an SFrame header has only counts and offsets.
notices_an_empty_table() {
	always_convert_to one_function_far.so
	truncate -s 8 "$scratch/table"
	truncate -s 28 "$scratch/table"
	selftest 1
	says FAILED converter "$STAND_IN"
}

skips_immediate_walks_without_stock_tools() {
	change $PARAMETERS/stock_tools N
	selftest 0
	says ok deferred ''
	says skipped immediate '.*stock_tools'
}

passes_while_throttled() {
	change /proc/sys/kernel/perf_event_max_sample_rate 1
	selftest 0
	all_walks ok ''
}

passes_in_real_time_on_one_cpu() {
	selftest 0 taskset -c 0 chrt --fifo 5
	all_walks ok ''
}

names_a_low_sysctl() {
	change /proc/sys/kernel/perf_event_max_stack 4
	selftest 1
	says FAILED deferred 'kernel.perf_event_max_stack is too low'
}

says_to_mount_tracefs() {
	selftest 1 in_mount_namespace "umount -R $TRACEFS; umount -R /sys/kernel/debug || true"
	says FAILED trigger 'tracefs is not mounted'
	says ok deferred ''
	advises 'mount -t tracefs'
}

# The sysctl came with Linux 6.3, and is one of the PID namespace.
needs_no_executable_directory() {
	# shellcheck disable=SC2016 # It is for the other shell.
	selftest 0 unshare --pid --fork --mount-proc sh -ec '
		for directory in /tmp /var/tmp /dev/shm; do
			[ ! -d $directory ] || mount -t tmpfs -o noexec none $directory
		done
		[ ! -e /proc/sys/vm/memfd_noexec ] || echo 2 >/proc/sys/vm/memfd_noexec
		exec "$@"' sh
}

leaves_the_users_tracing_alone() {
	local trigger=$TRACEFS/events/task/task_rename/trigger before

	change $TRACEFS/options/hex 1
	echo 'userstacktrace if newcomm == "other"' >$trigger
	echo 'a mark' >$TRACEFS/trace_marker
	before=$(cat $trigger $TRACEFS/{trace,trace_options,tracing_on})
	selftest 0
	[[ $(cat $trigger $TRACEFS/{trace,trace_options,tracing_on}) == "$before" ]]
	echo '!userstacktrace' >>$trigger
}

removes_its_instance_when_interrupted() {
	selftest 130 env --default-signal=INT \
		strace -o "$scratch/calls" -e trace=/^mkdir -e inject=/^mkdir:signal=INT
	grep -q 'instances/unwindctl-.* = 0' "$scratch/calls"
	[[ $(ls $TRACEFS/instances) != *unwindctl* ]]
}

shopt -s extglob
run_cases passes_at_once_after_loading cycles_are_sampled_or_skipped \
	each_kind_of_core_is_sampled json_parses fails_without_the_module \
	fails_for_an_ordinary_user names_a_missing_converter names_a_killed_converter \
	notices_that_the_converter_is_off notices_wrong_rules notices_rules_for_other_code \
	notices_an_empty_table skips_immediate_walks_without_stock_tools names_a_low_sysctl \
	says_to_mount_tracefs needs_no_executable_directory leaves_the_users_tracing_alone \
	removes_its_instance_when_interrupted passes_while_throttled passes_in_real_time_on_one_cpu
