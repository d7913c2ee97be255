/* SPDX-License-Identifier: GPL-2.0 */
/* What the converter says of a CPython. */
#ifndef _UNWIND_USER_CPYTHON_H
#define _UNWIND_USER_CPYTHON_H

#include <unwind_user/port.h>

struct uw_cpython {
	u64 unused;
};

struct uw_cpython_memo {
	u64 unused;
};

#endif /* _UNWIND_USER_CPYTHON_H */
