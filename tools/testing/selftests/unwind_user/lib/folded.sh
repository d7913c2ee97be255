# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests of sframe-profile share.

# shellcheck source=/dev/null
. ./selftest.sh

export LC_ALL=C.UTF-8
here=$PWD
# shellcheck disable=SC2034 # These are for the tests.
{
	profiled=$here/profiled
	TO_MAIN='_start;__libc_start_main;__libc_start_call_main;main'
}

enter_empty_directory() {
	# shellcheck disable=SC2154 # selftest.sh sets it.
	cd "$(mktemp -d -p "$scratch")" || exit
}

# Usage: profile ARGUMENT...
# It leaves out.folded, and its messages in log.
profile() {
	sframe-profile -o out.folded "$@" 2>log || ! cat log
}

# Usage: weight [TEXT [FILE]]
# The sum of the lines that have TEXT; each ends in ";" for this.
weight() {
	text=${1-} awk '{ n = $NF; sub(/ [0-9]+$/, ";") }
		index("^" $0, ENVIRON["text"]) || ENVIRON["text"] == "" { sum += n }
		END { print sum + 0 }' "${2-out.folded}"
}

# Usage: within LOW HIGH NUMBER
within() {
	(($1 <= $3 && $3 <= $2)) || ! { echo "$3 is not from $1 to $2"; head -n 40 ./*.folded; }
}

# Usage: has_share LOW HIGH TEXT [FILE]
has_share() {
	within "$1" "$2" $((100 * $(weight "${@:3}") / $(weight '' "${@:4}")))
}

# Usage: fold_pprof FILE [OPTION]...
# What Go's pprof reads in the file, folded, with the weight of its first column.
fold_pprof() {
	"$here/pprof" -traces -symbolize=none -sample_index=0 "${@:2}" "$1" | awk '
		function flush() { if (path) print path, count; path = "" }
		/^-+\+-+$/ { flush(); begun = 1; next }
		!begun || /^ *[a-z]+:  / { next }
		!path { count = $1 + 0 }
		{ name = substr($0, 14); sub(/ \(inline\)$/, "", name)
		  path = path ? name ";" path : name }'
}
