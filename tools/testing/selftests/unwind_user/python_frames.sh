#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The frames of the guest's own Python, against what its tracing reports.
# shellcheck disable=SC2154 # python.sh sets $here and $pid.

. ./python.sh

# The module has its defaults, and no tables.
first_recording() {
	enter_empty_directory
	reload_module
	start_chains python3 calls callbacks
	profile -F $((100 / SLOWDOWN)) -d $((3 * SLOWDOWN)) -p "$pid"
	is_as_traced 100 90
}

status_names_the_runtime() {
	unwindctl load "$(readlink -f /usr/bin/python3)" >/dev/null
	unwindctl status >"$scratch/status"
	grep -F "C$(python3 --version)" "$scratch/status"
}

# They sleep, wake and wait for the GIL, which the main thread holds.
threads_off_cpu() {
	enter_empty_directory
	start python3 -c '
import threading, time
def one(): time.sleep(0.01)
def other(): sorted([0.01], key=lambda t: time.sleep(t))
def loop(function):
    while True: function()
for function in one, other: threading.Thread(target=loop, args=[function]).start()
print(flush=True)
while True: pass'
	load_tables "$pid"
	profile --off-cpu -d $((2 * SLOWDOWN)) -p "$pid"
	sed -i '/asleep before/d' out.folded
	has_share 25 60 ';loop (<string>:6);one (<string>:3);'
	has_share 25 60 ';other.<locals>.<lambda> (<string>:4);'
	awk '/<module>/ && /loop \(/ { exit 1 }' out.folded
}

odd_names() {
	enter_empty_directory
	start python3 -c '
def spin():
    print(flush=True)
    while True: pass
exec(spin.__code__.replace(co_qualname="a;b\tc\n\x1b😀", co_filename="x" * 300 + "\udcff.py"))'
	profile -F $((100 / SLOWDOWN)) -d "$SLOWDOWN" -p "$pid"
	has_share 80 100 ";a%3Bb?c??😀 ($(printf 'x%.0s' {1..249})"$'\xef\xbf\xbd.py:4);'
}

# Prints how many IDs the file's chains have, how many names it has, and how many of them differ.
count_names() {
	python3 - "$1" <<-'END'
		import struct, sys
		data = open(sys.argv[1], "rb").read()
		at, size = struct.unpack_from("QQ", data, 40)
		end, ids, names = at + size, set(), []
		while at < end:
		    kind, _, size = struct.unpack_from("IHH", data, at)
		    words = struct.unpack_from(f"{size // 8}Q", data, at)
		    if kind == 17 and words[1] >> 60 == 4:
		        names.append(words[1])
		    if kind == 22:
		        ids |= {w for w in words[3:3 + words[2]] if w >> 60 == 4}
		    at += size
		assert ids <= set(names), "an ID has no name"
		print(len(ids), len(names), len(set(names)))
	END
}

# Both record at once. The process stays on one CPU, since two may each send a name.
only_with_the_flag() {
	local ids names distinct seconds
	local record=(perf record -q --no-buildid --no-bpf-event --call-graph sframe -e cpu-clock:u
		      -F $((200 / SLOWDOWN)))

	enter_empty_directory
	start taskset 1 python3 "$here/python_chains.py" 600 calls callbacks
	load_tables "$pid"
	# Few samples fall in the constructor, and fewer on a busy host.
	for seconds in 1 3 9; do
		"${record[@]}" -o plain.data -p "$pid" -- \
			"${record[@]}" --runtime-frames -o named.data -p "$pid" -- \
			sleep $((seconds * SLOWDOWN))
		perf script -i named.data -F ip,sym,dso >named 2>/dev/null
		if grep -qF Shape.__init__ named; then break; fi
	done
	kill "$pid"
	wait "$pid" || true

	read -r ids names distinct < <(count_names named.data)
	((ids > 10 && names == distinct))
	[[ $(count_names plain.data) == '0 0 0' ]]
	perf script -i plain.data -F ip,sym >plain 2>/dev/null
	grep -q _PyEval_EvalFrameDefault plain

	grep -Eq ' Shape\.__init__.*\[python\]' named
	within 90 100 $((100 * $(grep -c ' <module>' named) / $(grep -c ' _start ' named)))

	if command -v perf-latest >/dev/null; then
		perf-latest script -i named.data -F ip,sym >stock 2>/dev/null
		within 90 110 $((100 * $(grep -c ' _start$' stock) / $(grep -c ' _start ' named)))
	fi
}

run_cases first_recording status_names_the_runtime 'known_chains python3' threads_off_cpu \
	odd_names only_with_the_flag
