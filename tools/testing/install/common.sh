# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the tests in a clean guest.

# shellcheck source=/dev/null
. ./ktap_helpers.sh
# shellcheck source=tools/testing/selftests/unwind_user/lib/run_cases.sh
. ./run_cases.sh

stage=$PWD
export DEBIAN_FRONTEND=noninteractive
echo 'APT::Get::Assume-Yes "true";' >/etc/apt/apt.conf.d/yes
echo 'Defaults env_keep += DEBIAN_FRONTEND' >/etc/sudoers.d/frontend
sysctl -q kernel.kptr_restrict=2
cp workloads/records.py /home/tester/app.py

as_user() {
	runuser -u tester -- env HOME=/home/tester PATH=/usr/local/bin:/usr/bin "$@"
}

# Runs an example of the manual's, as an ordinary user in the current directory.
example() {
	as_user bash -eux -o pipefail "$stage/examples/$1.sh"
}

# Logs, caches and the key that DKMS makes for all modules are not ours to remove. The links
# to an initrd lead nowhere here, so Debian drops them when it removes the second kernel.
list_system() {
	find / -xdev \( -path /home -o -path /root -o -path /var/log -o -path /var/cache \
		-o -path '/var/lib/dkms/mok.*' -o -path '/var/lib/apt/*' -o -path /var/lib/sudo \
		-o -path '/var/lib/dpkg/*-old' -o -path '/initrd.img*' \) -prune \
		-o -printf '%p %y\n' | sort
	sha256sum /usr/bin/perf "/lib/modules/$(uname -r)"/modules.{dep,symbols}
	ldconfig -p | sort
	dpkg-query -W
	cut -d ' ' -f 1 /proc/modules | grep unwind || true
}

nothing_is_left_behind() {
	list_system | diff /tmp/before -
}

# Usage: stacks_are_whole PERF [PERCENT]
stacks_are_whole() {
	local directory

	directory=$(mktemp -d)
	ln -s "$(command -v "$1")" "$directory/perf"
	PATH=$directory:$PATH python3 -B "$stage/whole_stacks.py" --explain \
		--at-least "${2-99}" perf.data
}

library_links_and_runs() {
	cd /home/tester || return
	cp "$stage/examples/crash.c" .
	example library-build >/tmp/frames 2>&1
	grep __libc_start_main /tmp/frames
}

# The guest has only some of the modules that the image's index was made from.
depmod
list_system >/tmp/before
