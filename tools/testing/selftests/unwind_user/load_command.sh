#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Which files unwindctl load covers, and its messages.

. ./selftest.sh
. ./stack_lists.sh
. ./stock.sh

# run_kselftest.sh has stdbuf add a library to each process.
unset LD_PRELOAD

LIBC=$(realpath /lib/x86_64-linux-gnu/libc.so.6)
LOADER=$(realpath /lib64/ld-linux-x86-64.so.2)

has_table() {
	awk -F '\t' -v path="$1" '$NF == path && $2 { found = 1 } END { exit !found }' \
		/proc/unwind_user/tables || ! echo "$1 has no table"
}

# Usage: loads PATHS ARGUMENT...
loads() {
	local expected=$1 path
	shift

	unwindctl load "$@" | sort >"$scratch/listed"
	sort -u <<<"$expected" | diff - "$scratch/listed"
	while read -r path; do
		has_table "$path"
	done <<<"$expected"
}

# Usage: start PROGRAM
start() {
	rm -f "$scratch/started"
	"$1" wait <>"$(endless_input)" >"$scratch/started" &
	started+=($!)
	trap 'kill "${started[@]}"' EXIT
	eventually test -s "$scratch/started"
}

# Usage: mapped_by PID...
mapped_by() {
	local pid

	for pid; do
		sed -En '/vsyscall/d; s/^\S+ ..x. (\S+ ){3} *(.+)/\2/p' "/proc/$pid/maps"
	done
}

# The program is named as a command in PATH, and by a link that must not change $ORIGIN.
file_covers_what_its_process_maps() {
	local calls

	calls=$(fresh_calls)
	mv "${calls%/*}" "$scratch/a (b)"
	mkdir "$scratch/bin"
	ln -s "$scratch/a (b)/calls" "$scratch/bin/command_name"
	start "$scratch/bin/command_name"
	PATH=$PATH:$scratch/bin loads "$(mapped_by "${started[@]}")" command_name
}

several_processes() {
	start "$(fresh_calls)"
	start "$(fresh_calls)"
	loads "$(mapped_by "${started[@]}")" --pid "${started[0]},${started[1]}"
}

musl_program() {
	loads "$(realpath musl_handler_dynamic /lib/ld-musl-x86_64.so.1; echo '[vdso]')" \
		./musl_handler_dynamic
}

program_of_32_bits() {
	loads "$(realpath compat_glibc /lib/ld-linux.so.2 /usr/lib32/libc.so.6; echo '[vdso]')" \
		./compat_glibc
}

missing_library() {
	local calls path

	calls=$(fresh_calls)
	rm "${calls%/*}/libhop.so"
	fails_with '*needs libhop.so, which was not found*' unwindctl load "$calls"
	for path in "$calls" "$LOADER" "$LIBC"; do
		has_table "$path"
	done
}

# Only root can enter $scratch.
libraries_are_listed_as_the_owner() {
	local calls

	calls=$(fresh_calls)
	chown tester "$calls"
	fails_with "*cannot list its libraries as user $(id -u tester):*" unwindctl load "$calls"
	chmod a+x "$scratch" "${calls%/*}"
	unwindctl load "$calls" >/dev/null
	has_table "${calls%/*}/libhop.so"
}

says_why_there_is_no_table() {
	local parameter=/sys/module/unwind_user/parameters/converter status=0

	converter=$(<$parameter)
	# shellcheck disable=SC2064 # The parameter's name is local.
	trap "echo \"\$converter\" >$parameter" EXIT
	cp target "$scratch/unconverted"
	echo /nowhere >$parameter
	unwindctl load "$scratch/unconverted" 2>"$scratch/log" >/dev/null || status=$?
	grep 'unconverted: no table: .*converter' "$scratch/log"
	((status == 3))
}

refuses_what_it_cannot_load() {
	fails_with "*a script*not an ELF file*not a regular*No such file*No such process*" \
		sh -c "unwindctl load $0 /etc/passwd /dev/null no_such_name
		       unwindctl load --pid 4194305"
	fails_with '*kernel thread*' unwindctl load --pid 2
	fails_with '*takes process IDs*' unwindctl load --pid 1x
	fails_with '*expected a file or --pid*' unwindctl load
	fails_with '*only root*' setpriv --reuid tester unwindctl load ./calls
}

says_how_to_load_the_module() {
	unload_module
	fails_with '*not loaded*modprobe unwind_user*' unwindctl load ./calls
}

run_cases file_covers_what_its_process_maps several_processes musl_program program_of_32_bits \
	missing_library libraries_are_listed_as_the_owner says_why_there_is_no_table \
	refuses_what_it_cannot_load says_how_to_load_the_module
