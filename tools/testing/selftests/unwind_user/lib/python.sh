# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests of Python's frames share.
# shellcheck disable=SC2154 # folded.sh sets $here.

# shellcheck source=/dev/null
. ./folded.sh

export PYTHONDONTWRITEBYTECODE=1

# Usage: start COMMAND...
# Returns at its first line, with that in $line, and $pid set. It ends with the case.
start() {
	mkfifo lines
	"$@" >lines &
	pid=$!
	trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
	exec 3<lines
	# shellcheck disable=SC2034 # It is for the tests.
	read -r line <&3
}

# Usage: load_tables PID
load_tables() {
	awk '$2 ~ /x/ && $6 ~ /^\// { print $6 }' "/proc/$1/maps" | xargs unwindctl load >/dev/null
}

# Usage: start_chains PYTHON PART...
start_chains() {
	"$1" "$here/python_chains.py" truth "${@:2}" >truth.json
	start "$1" "$here/python_chains.py" 600 "${@:2}"
}

# Usage: is_as_traced MINIMUM [PERCENT]
is_as_traced() {
	python3 "$here/python_stacks.py" traced truth.json out.folded "$@"
}

has_the_rare_frames() {
	(($(weight ';name_a (file_a:2);') && $(weight ';name_b (file_b:') &&
	  $(weight ';compare (') && $(weight ';𠀀 (')))
}

# Usage: known_chains PYTHON
known_chains() {
	enter_empty_directory
	start_chains "$1" calls generators coroutines callbacks exceptions odd_names reuse
	load_tables "$pid"
	# A guest on a busy host gets few samples.
	for _ in {1..5}; do
		profile -F $((400 / SLOWDOWN)) -d $((2 * SLOWDOWN)) -p "$pid"
		cat out.folded >>all.folded
		cp all.folded out.folded
		(($(weight) < 100)) || ! has_the_rare_frames || break
	done
	is_as_traced 100
	has_the_rare_frames
}
