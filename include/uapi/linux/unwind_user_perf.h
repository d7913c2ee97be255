/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* What a deferring perf event can ask the module for. See Documentation/perf.rst. */
#ifndef _UAPI_LINUX_UNWIND_USER_PERF_H
#define _UAPI_LINUX_UNWIND_USER_PERF_H

#include <linux/types.h>

/* Requests go in attr.sig_data, which otherwise matters only with attr.sigtrap, and combine. */
#define UNWIND_USER_MAGIC		0x7577ULL
#define UNWIND_USER_IS_REQUEST(sig_data)	((sig_data) >> 48 == UNWIND_USER_MAGIC)

/* A sample that interrupts user mode has its stack in itself, unless deferring gives more. */
#define UNWIND_USER_AT_ONCE		(UNWIND_USER_MAGIC << 48 | 0x8000)

/*
 * The frames of Java and Python.
 * @recording is 32 bits that are the same for all events that one thread opens for one recording.
 * @depth is the most native frames of a stack in a process that has such a runtime.
 */
#define UNWIND_USER_NAMES(recording, depth) \
	(UNWIND_USER_MAGIC << 48 | (__u64)(__u32)(recording) << 16 | UNWIND_USER_NAMES_DEPTH(depth))
#define UNWIND_USER_NAMES_DEPTH(sig_data)	((sig_data) & 0x7fff)
#define UNWIND_USER_NAMES_MAX_DEPTH	4096

/* Whether an entry of a call chain is the ID of such a frame. */
#define UNWIND_USER_IS_ID(entry)	((entry) >> 60 == 4)

/* The ksym_type of the PERF_RECORD_KSYMBOL that gives an ID its name. */
#define UNWIND_USER_KSYMBOL_JAVA	0x7501
#define UNWIND_USER_KSYMBOL_PYTHON	0x7502

#endif /* _UAPI_LINUX_UNWIND_USER_PERF_H */
