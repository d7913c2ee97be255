// SPDX-License-Identifier: GPL-2.0
/* The stack at every instruction of whole programs and of libraries. */
#include "lib/module.h"
#include "oracle/oracle.h"

WAITS_FOR_TABLES;

/* Without the SHA, ADX and BMI2 instructions, OpenSSL takes other routines. */
#define OLDER_CPU	"OPENSSL_ia32cap=~0:~0x20080100"

static struct excuse unwinder[] = {
#ifndef __x86_64__
	/* Before they jump, these overwrite their saved registers with the handler's. */
	{ "libgcc_s", "_Unwind_RaiseException", 1500 },
	{ "libgcc_s", "_Unwind_Resume", 1500 },
#endif
	{}
};

/* musl has no CFI, and its loader ends in a jump that cannot be followed. */
static struct excuse musl[] = {
	{ "libc.so", "__dls3", 10 },
#ifdef __aarch64__
	/* It only jumps, so no rule can be inferred from its code. */
	{ "oracle_musl_static", "wrapper_cmp", 26 },
#endif
	{}
};

static struct excuse glibc[] = {
#ifdef __aarch64__
	/* These call a helper for SME, with their own return address in a scratch register. */
	{ "libc.so", "__sigsetjmp", 6, "2.41" },
	{ "libc.so", "__vfork", 6, "2.41" },
	{ "libc.so", "__clone3", 6, "2.41" },
#endif
	{}
};

static struct excuse gmp[] = {
#ifdef __aarch64__
	/* It has no CFI, and calls into itself with its return address in x8. */
	{ "libgmp", "__gmpn_popcount", 19 },
#endif
	{}
};

static struct excuse openssl[] = {
#ifdef __s390x__
	/* Its assembly has no CFI, and calling conventions of its own. */
	{ "libcrypto", "?", 40000 },
#endif
	{}
};

static const struct run runs[] = {
	{ "bfd", "small", .whole = true, .excuses = glibc },
	{ "static", "small", .whole = true },
	{ "musl", "small", .whole = true, .excuses = musl },
	{ "musl_static", "stdlib", .whole = true, .excuses = musl },

	{ "bfd", "plt", .interrupt = 1 },
	{ "bfd", "fork" },
	{ "bfd", "vfork", .excuses = glibc },
	{ "bfd", "thread", .excuses = glibc },
	{ "bfd", "floats" },
	{ "exceptions", "throw", .excuses = unwinder },

	{ "openssl", "sha" },
	{ "openssl", "aes_gcm", .excuses = openssl },
	{ "openssl", "chacha", .excuses = openssl },
	{ "openssl", "rsa", .limit = 30000 },
#ifdef __x86_64__
	{ "openssl", "sha", .environment = OLDER_CPU },
	{ "openssl", "rsa", .limit = 30000, .environment = OLDER_CPU },
#endif
	{ "gcrypt", "sha" },
	{ "gcrypt", "ciphers" },
	{ "gcrypt", "power" },
	{ "gmp", "arithmetic", .excuses = gmp },
	{}
};

int main(int argc, char **argv)
{
	return oracle_main(runs, argv[1]);
}
