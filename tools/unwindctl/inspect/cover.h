/* SPDX-License-Identifier: GPL-2.0 */
/* Where the rule for an address comes from, or why there is none. */
#ifndef _UNWINDCTL_INSPECT_COVER_H
#define _UNWINDCTL_INSPECT_COVER_H

#include "target.h"

enum cover {
	COVER_EH_FRAME,
	COVER_DEBUG_FRAME,
	COVER_PCLNTAB,
	COVER_SFRAME,
	COVER_INFERRED,
	COVER_SAVED,
	/* From here on there is no rule. */
	COVER_NO_CFI,
	COVER_REFUSED,
	COVER_INEXPRESSIBLE,
	COVER_MALFORMED,
	COVER_NOT_SAVED,
	/* From here on none is needed. */
	COVER_PADDING,
	COVER_NOT_CODE,
	NR_COVERS
};

extern const char *const cover_names[NR_COVERS];

/* A range of addresses with the same rule and cover. @rule is NULL if the table has none. */
struct stretch {
	u64 start;
	u64 end;
	enum cover cover;
	const struct uw_rule *rule;
};

struct stretch stretch_at(const struct target *target, u64 address);

static inline bool cover_has_rule(enum cover cover)
{
	return cover < COVER_NO_CFI;
}

static inline bool cover_lacks_rule(enum cover cover)
{
	return cover >= COVER_NO_CFI && cover < COVER_PADDING;
}

#endif /* _UNWINDCTL_INSPECT_COVER_H */
