#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Usage: options_test.sh OUTPUT-DIR
#
# Kconfig decides what is built, and refuses a kernel that lacks an option.
# shellcheck disable=SC2317 # The cases are called by name.
set -uo pipefail

top=$(realpath "$(dirname "$0")/../../../..")
output=$1

options_decide_what_is_built() {
	local module=$output/module/unwind_user.ko symbols

	"$top/tools/testing/vm/kbuild" --kernel 6.1 --output "$output/module" -s \
		CONFIG_UNWIND_USER_{PRCTL,TRACE}=n CONFIG_UNWIND_USER_CONVERTER=/opt/elsewhere &&
		symbols=$(nm "$module") &&
		grep -qw uw_perf_user_callchain <<<"$symbols" &&
		! grep -Ew 'uw_prctl|uw_log_stack' <<<"$symbols" &&
		grep -q /opt/elsewhere "$module"
}

missing_option_is_named() {
	local headers config=include/config/auto.conf message

	headers=$("$top/tools/testing/vm/cached" headers-6.1) &&
		mkdir -p "$output/kernel/${config%/*}" &&
		grep -v '^CONFIG_UPROBES=' "$headers/$config" >"$output/kernel/$config" &&
		! message=$("$top/scripts/kconfig" "$output/kernel" "$output/generated" 2>&1) &&
		[[ $message == 'unwind_user needs a kernel with CONFIG_UPROBES=y' ]]
}

echo 1..2
for name in options_decide_what_is_built missing_option_is_named; do
	if "$name"; then echo "ok $name"; else echo "not ok $name"; fi
done
