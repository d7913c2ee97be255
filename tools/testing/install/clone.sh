#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# In a clean guest: a clone, by the manual's commands. sframe-perf cannot be built
# without the network, so the distribution's perf records, and a copy of ours reads the data.
# shellcheck disable=SC2317 # The cases are called by name.

# shellcheck source=tools/testing/install/common.sh
. ./common.sh

CLONE=/home/tester/unwind_user

clone_builds_and_installs() {
	chown -R tester unwind_user.git
	as_user git clone "file://$stage/unwind_user.git" $CLONE
	cd $CLONE
	example install-source
	[[ $(</sys/module/unwind_user/parameters/converter) == /usr/local/sbin/unwindctl ]]
	# A file that root owns would keep the user from building again.
	find . -user root ! -type l | diff /dev/null -
}

python_has_whole_stacks() {
	cd /home/tester
	example install-first-run-stock >/tmp/report
	grep -m 1 _PyEval_EvalFrameDefault /tmp/report
	stacks_are_whole "$stage/perf"
}

signed_module_loads() {
	cd /home/tester
	example install-sign
	[[ $(modinfo -F signer unwind_user) == unwind_user ]]
	rmmod unwind_user
	modprobe unwind_user
}

clone_is_uninstalled() {
	cd $CLONE
	example install-remove-source
}

run_cases clone_builds_and_installs python_has_whole_stacks library_links_and_runs \
	signed_module_loads clone_is_uninstalled nothing_is_left_behind
