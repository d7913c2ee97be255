# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Gives run_cases to the shell tests that run on the host.

# shellcheck source=/dev/null
. "$("${BASH_SOURCE[0]%/*}/../vm/cached" linux-source)/tools/testing/selftests/kselftest/ktap_helpers.sh"
# shellcheck source=tools/testing/selftests/unwind_user/lib/run_cases.sh
. "${BASH_SOURCE[0]%/*}/../selftests/unwind_user/lib/run_cases.sh"
