/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* Registering SFrame sections for code that no file describes. */
#ifndef _UAPI_LINUX_UNWIND_USER_PRCTL_H
#define _UAPI_LINUX_UNWIND_USER_PRCTL_H

#include <linux/types.h>

/*
 * prctl(PR_UNWIND_USER, operation, &section, sizeof(section), 0)
 *
 * Without the module this fails with EINVAL, as any unknown option does.
 */
#define PR_UNWIND_USER		0x554e5744	/* "UNWD" */

/* Validate and copy a section. It applies to [code_start, code_start + code_size). */
#define PR_UNWIND_USER_ADD	1
/* Drop the section that was added at code_start; code_size is its size, or 0. */
#define PR_UNWIND_USER_REMOVE	2
/* Fill in the structure for the section whose code range holds code_start. */
#define PR_UNWIND_USER_QUERY	3

/**
 * struct unwind_user_section - an SFrame section and the code that it describes
 * @flags: none are defined; must be 0
 * @code_start: first address of the code
 * @code_size: its size; every function of the section must lie within
 * @sframe_start: address of the section, which its function addresses are relative to
 * @sframe_size: its size, or more
 *
 * Later releases may append members. A larger structure is accepted if the
 * bytes that this release does not know are zero.
 */
struct unwind_user_section {
	__aligned_u64 flags;
	__aligned_u64 code_start;
	__aligned_u64 code_size;
	__aligned_u64 sframe_start;
	__aligned_u64 sframe_size;
};

#define UNWIND_USER_SECTION_SIZE_VER0	40

#endif /* _UAPI_LINUX_UNWIND_USER_PRCTL_H */
