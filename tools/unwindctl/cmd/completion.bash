# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# bash completion for unwindctl. The commands and options are those that its help lists.

_unwindctl() {
	local current=$2 previous=$3 choices=()

	if ((COMP_CWORD == 1)); then
		choices=(-W "$("$1" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p') --help --version")
	elif [[ $current == -* ]]; then
		choices=(-W "$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
			       sed -En 's/^ +(-., )?(--[a-z]+).*/\2/p') --help")
	elif [[ $previous == -p || $previous == --pid ]]; then
		choices=(-W "$(cd /proc && echo [0-9]*)")
	elif [[ $previous != --min ]]; then
		compopt -o default
		return
	fi
	mapfile -t COMPREPLY < <(compgen "${choices[@]}" -- "$current")
}

complete -F _unwindctl unwindctl
