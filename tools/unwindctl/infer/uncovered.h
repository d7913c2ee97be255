/* SPDX-License-Identifier: GPL-2.0 */
/* Why some code has no rule. */
#ifndef _UNWINDCTL_INFER_UNCOVERED_H
#define _UNWINDCTL_INFER_UNCOVERED_H

#include <unwind_user/port.h>

enum uncovered_reason {
	UNCOVERED_UNPROVEN,
	UNCOVERED_PADDING,
	UNCOVERED_UNDECODABLE,
	UNCOVERED_IRREGULAR,
	UNCOVERED_AMBIGUOUS,
	UNCOVERED_TOO_MUCH,
};

struct uncovered {
	u64 start;
	u64 end;
	enum uncovered_reason reason;
};

static inline const char *uncovered_text(enum uncovered_reason reason)
{
	static const char *const texts[] = {
		[UNCOVERED_UNPROVEN] = "no CFI, and neither a call nor a return shows the frame",
		[UNCOVERED_PADDING] = "padding",
		[UNCOVERED_UNDECODABLE] = "no CFI, and not valid instructions",
		[UNCOVERED_IRREGULAR] = "no CFI, and its use of the stack cannot be followed",
		[UNCOVERED_AMBIGUOUS] = "no CFI, and it is reached with different frames",
		[UNCOVERED_TOO_MUCH] = "no CFI, and past the limit on code to analyse",
	};

	return texts[reason];
}

#endif /* _UNWINDCTL_INFER_UNCOVERED_H */
