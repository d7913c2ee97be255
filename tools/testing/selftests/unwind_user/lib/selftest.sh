# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the shell tests share.

# shellcheck source=/dev/null
. ../kselftest/ktap_helpers.sh
# shellcheck source=/dev/null
. ./run_cases.sh

scratch=$(mktemp -d)
kptr_restrict=$(sysctl -n kernel.kptr_restrict)

MODULE_OPTIONS=/etc/modprobe.d/unwind_user_test.conf
PARAMETERS=/sys/module/unwind_user/parameters

# Guests have the module's defaults, but under emulation a conversion may outlast
# wait_ms. A test that needs tables either runs "unwindctl load", or calls this first.
wait_for_tables() {
	usual_wait_ms=$(<$PARAMETERS/wait_ms) usual_timeout_ms=$(<$PARAMETERS/converter_timeout_ms)
	mkdir -p "${MODULE_OPTIONS%/*}"
	echo options unwind_user wait_ms=120000 converter_timeout_ms=120000 >$MODULE_OPTIONS
	echo 120000 | tee $PARAMETERS/wait_ms >$PARAMETERS/converter_timeout_ms
}

clean_up() {
	rm -f $MODULE_OPTIONS
	if [[ ${usual_wait_ms-} && -d $PARAMETERS ]]; then
		echo "$usual_wait_ms" >$PARAMETERS/wait_ms
		echo "$usual_timeout_ms" >$PARAMETERS/converter_timeout_ms
	fi
	rm -r "$scratch"
	sysctl -q kernel.kptr_restrict="$kptr_restrict"
	modprobe unwind_user
}
trap clean_up EXIT

# Hide kallsyms, which each run of perf would spend seconds reading in an emulated guest.
sysctl -q kernel.kptr_restrict=2

# How many times less often a timer may fire. With lockdep, a sample takes milliseconds.
# shellcheck disable=SC2034 # It is for the tests.
if [[ -e /proc/lockdep ]]; then SLOWDOWN=8; else SLOWDOWN=1; fi

# Records into $scratch/data. Its warnings about kallsyms show only if it fails.
perf_record() {
	perf record --no-buildid --no-bpf-event -o "$scratch/data" "$@" 2>"$scratch/log" ||
		! cat "$scratch/log" >&2
}

# The module is busy for as long as a converter runs.
unload_module() {
	local tries=300

	while [[ -d /sys/module/unwind_user ]] && ! rmmod unwind_user 2>/dev/null; do
		((--tries)) || return
		sleep 0.1
	done
}

# Usage: reload_module [PARAMETER=VALUE...]
# The module then has no tables.
# shellcheck disable=SC2120 # The parameters are optional.
reload_module() {
	unload_module
	modprobe unwind_user "$@"
}

# Until the case ends, each converter starts three seconds late, so that stacks have to wait.
delay_converter() {
	local converter

	converter=$(<$PARAMETERS/converter)
	# shellcheck disable=SC2064 # The name is known now.
	trap "printf %s '$converter' >$PARAMETERS/converter" EXIT
	printf '#!/bin/sh -p\n/bin/sleep 3\nexec %s "$@"\n' "$converter" >/tmp/slow-converter
	chmod 755 /tmp/slow-converter
	printf %s /tmp/slow-converter >$PARAMETERS/converter
}

# Usage: eventually COMMAND...
# It times out so that a failure is reported with its command.
eventually() {
	local tries=1200

	until "$@"; do
		((--tries)) || return
		sleep 0.1
	done
}

# Usage: fails_with PATTERN COMMAND...
fails_with() {
	local pattern=$1 output
	shift

	if output=$("$@" 2>&1); then
		echo "$* succeeded"
		return 1
	fi
	# shellcheck disable=SC2053 # It is meant to be a pattern.
	[[ $output == $pattern ]] || ! echo "$output"
}
