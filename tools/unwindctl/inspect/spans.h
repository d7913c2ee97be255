/* SPDX-License-Identifier: GPL-2.0 */
/* Ranges of addresses, in order and without overlaps. */
#ifndef _UNWINDCTL_INSPECT_SPANS_H
#define _UNWINDCTL_INSPECT_SPANS_H

#include "util/buffer.h"

struct span {
	u64 start;
	u64 end;
	const void *data;
};

struct spans {
	struct buffer buffer;
};

void spans_add(struct spans *spans, u64 start, u64 end, const void *data);
const struct span *spans_find(const struct spans *spans, u64 address);
const struct span *spans_narrow(const struct spans *spans, u64 address, struct span *around);

static inline struct span *spans_begin(const struct spans *spans)
{
	return spans->buffer.data;
}

static inline size_t spans_count(const struct spans *spans)
{
	return spans->buffer.size / sizeof(struct span);
}

#endif /* _UNWINDCTL_INSPECT_SPANS_H */
