#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A guest that never powers off must still end, with its command's status.
UNWIND_USER_VM_TIMEOUT=200 "$(dirname "$0")/run" --no-perf -- \
	sh -c 'mount --bind /dev/null /proc/sysrq-trigger && exit 7'
(($? == 7)) || printf 'not '
printf 'ok 1 status_comes_without_power_off\n1..1\n'
