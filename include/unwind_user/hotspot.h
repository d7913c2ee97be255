/* SPDX-License-Identifier: GPL-2.0 */
/* What the converter says of a HotSpot JVM. */
#ifndef _UNWIND_USER_HOTSPOT_H
#define _UNWIND_USER_HOTSPOT_H

#include <unwind_user/port.h>

struct uw_hotspot {
	u64 unused;
};

struct uw_hotspot_memo {
	u64 unused;
};

#endif /* _UNWIND_USER_HOTSPOT_H */
