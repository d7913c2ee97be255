/* SPDX-License-Identifier: GPL-2.0 */
/* All that a test needs. Tests run as root, in the directory they are installed in. */
#ifndef SELFTEST_H
#define SELFTEST_H

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "images.h"
#include "jit.h"
#include "module.h"
#include "target.h"
#include "system.h"

/* This is only to catch a hang: an emulated KASAN kernel on a busy host is very slow. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	600

/* Debian's kernels for x86-64 have all that is tested, so there nothing may be left out. */
#define NEEDS_KERNEL_OPTION(option, is_there) do {				\
	if (!HAS_NMI_BREAKPOINTS && !(is_there))				\
		SKIP(return, "this kernel is built without " option);		\
} while (0)

#define TEARDOWN_RESTORES_SETTINGS(fixture) \
	FIXTURE_TEARDOWN_PARENT(fixture) { settings_restore(); }

static inline bool walks_through(struct recorder *recorder, hop_fn *hop)
{
	struct stack truth;

	sample_through(hop, &truth);
	return is_whole(recorder_next(recorder), &truth);
}

/* Without the module, Linux 6.1 for s390x gives perf no user frame at all. */
static inline bool kernel_has_own_walker(void)
{
#ifdef __s390x__
	return find_kernel_symbol("stack_trace_save_user");
#else
	return true;
#endif
}

#endif /* SELFTEST_H */
