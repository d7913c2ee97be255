#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "openssl speed" and gpg, which spend their time in assembly. crypto_test has each frame there.

. ./selftest.sh
. ./stack_lists.sh

wait_for_tables
# At this rate, many samples of an emulated guest land where a stack cannot wait: in our own code.
unwindctl load sh timeout openssl gpg >/dev/null

ENOUGH_STACKS=4000
MAX_RECORDINGS=20

# On a busy host, a guest gets few samples in its seconds.
record_enough() {
	local recordings=0

	: >"$scratch/all"
	while (($(wc -l <"$scratch/all") < ENOUGH_STACKS && recordings++ < MAX_RECORDINGS)); do
		record_stacks -e cpu-clock -F 1999 -- "$@" | grep -E 'whole|end at'
		cat "$scratch/stacks" >>"$scratch/all"
	done
	mv "$scratch/all" "$scratch/stacks"
}

# Usage: expect_work_in FUNCTION PROGRAM
# The program, which is stripped, calls this function of its library for much of its work.
# Now and then the library calls it too, as to seed its generator.
expect_work_in() {
	expect_stacks "$ENOUGH_STACKS" 999 . ^whole
	expect_stacks $(($(count_stacks .) / 10)) 990 ";$1;" \
		";$1(;\[$2\])+;__libc_start_call_main;__libc_start_main[^;]*;\[$2\]$"
}

# Usage: speed FUNCTION ARGUMENTS...
speed() {
	record_enough openssl speed -elapsed -seconds 3 -bytes 16384 "${@:2}"
	expect_work_in "$1" openssl
}

# Usage: gpg_digest ALGORITHM
gpg_digest() {
	record_enough sh -c \
		"timeout 3 gpg --homedir '$scratch' --quiet --print-md $1 /dev/zero; [ \$? = 124 ]"
	expect_work_in '\[libgcrypt.*' gpg
}

# Tail calls leave no named frame further out.
rsa() {
	speed 'BN_mod_exp_mont_consttime.*' rsa2048
}

run_cases rsa 'speed EVP_EncryptUpdate -evp aes-256-gcm' \
	'speed EVP_Digest sha256' 'speed EVP_Digest sha512' 'gpg_digest sha256' 'gpg_digest sha512'
