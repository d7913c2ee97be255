/* SPDX-License-Identifier: GPL-2.0 */
/* Why a walk ended. */
#ifndef _UNWIND_USER_END_H
#define _UNWIND_USER_END_H

/* perf records carry these values: do not renumber. */
enum unwind_user_end {
	UNWIND_USER_ROOT,		/* the stack is whole */
	UNWIND_USER_DEPTH_LIMIT,	/* there are more frames than were asked for */
	UNWIND_USER_NO_RULE,		/* no table covers the code, and it has no frame pointer */
	UNWIND_USER_NOT_READY,		/* the code's table is still being made */
	UNWIND_USER_UNREADABLE,		/* the stack could not be read */
	UNWIND_USER_BAD_TABLE,		/* the table was refused, or its rule led nowhere */
	UNWIND_USER_NO_TABLE,		/* the file could not be read, or the converter failed */
	UNWIND_USER_MEMORY_LIMIT,	/* the table or the stack's copy is past max_memory_mb */
	UNWIND_USER_NULL_CALLER,	/* it ends in a zero, but not in a known outermost frame */
	UNWIND_USER_NR_ENDS
};

#endif /* _UNWIND_USER_END_H */
