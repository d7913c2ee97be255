#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each Python in /opt/runtimes, and real programs beside py-spy.
# shellcheck disable=SC2154 # python.sh sets $here and $pid.

. ./python.sh

# Under emulation, numpy's OpenBLAS outlasts the converter's usual limit.
wait_for_tables

RUNTIMES=/opt/runtimes
webapp=$RUNTIMES/webapp/bin/python3

unsupported_keeps_native_frames() {
	enter_empty_directory
	start $RUNTIMES/python3.8/bin/python3 -c 'print(flush=True)
while True: pass'
	load_tables "$pid"
	profile -F 100 -d 1 -p "$pid"
	has_share 90 100 ';_PyEval_EvalFrameDefault;'
	(($(weight '<module>') == 0))
	unwindctl status >report
	grep -F 'CPython before 3.9: too old' report
}

shared_library() {
	local home=$RUNTIMES/python3.12

	enter_empty_directory
	cat >python <<-END
		#!/bin/sh
		PYTHONHOME=$home LD_PRELOAD=$home/lib/libpython3.12.so.1.0 exec $here/python_main "\$@"
	END
	chmod +x python
	known_chains "$PWD/python"
	grep -q libpython3.12.so "/proc/$pid/maps"
}

perf_trampolines() {
	PYTHONPERFSUPPORT=1 known_chains $RUNTIMES/python3.12/bin/python3
	test -s "/tmp/perf-$pid.map"
}

# Usage: beside_py_spy ROOT
# Both are judged by the sources; only our result has to pass.
beside_py_spy() {
	load_tables "$pid"
	profile -F 200 -d 10 -p "$pid"
	echo -n 'sframe-profile: '
	"$webapp" "$here/python_stacks.py" sources "$1" out.folded 300

	[[ -d $RUNTIMES/py-spy ]] || return 0
	$RUNTIMES/py-spy/bin/py-spy record --format raw --full-filenames --rate 50 --duration 10 \
		--output spy --pid "$pid" >/dev/null
	echo -n 'py-spy: '
	"$webapp" "$here/python_stacks.py" sources "$1" spy 1 | tail -n 1 || true
}

numpy() {
	enter_empty_directory
	OPENBLAS_NUM_THREADS=1 start "$webapp" "$here/python_real.py" numpy
	beside_py_spy python_real.py
}

flask_under_gunicorn() {
	enter_empty_directory
	start "$webapp" -m gunicorn --pythonpath "$here" --bind unix:socket --timeout 600 \
		--access-logfile access --error-logfile /dev/stdout python_real:app 2>errors
	until [[ $line == *'Booting worker'* ]]; do
		read -r line <&3
	done
	pid=${line##* }
	"$webapp" "$here/python_real.py" load socket &
	eventually grep -qs /none access
	beside_py_spy runpy\>
}

cases=()
for home in "$RUNTIMES"/python3.{9,1*}; do
	[[ ! -d $home ]] || cases+=("known_chains $home/bin/python3")
done
[[ ! -d $RUNTIMES/python3.8 ]] || cases+=(unsupported_keeps_native_frames)
[[ ! -d $RUNTIMES/python3.12 ]] || cases+=(shared_library perf_trampolines)
[[ ! -d $RUNTIMES/webapp ]] || cases+=(numpy flask_under_gunicorn)
((${#cases[@]})) || { echo "Bail out! $RUNTIMES has no Python"; exit 1; }
run_cases "${cases[@]}"
