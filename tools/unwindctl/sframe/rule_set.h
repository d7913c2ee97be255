/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers the distinct rules of a file in the order in which they are met. */
#ifndef _UNWINDCTL_SFRAME_RULE_SET_H
#define _UNWINDCTL_SFRAME_RULE_SET_H

#include <unwind_user/table.h>

/* A table needs one rule more, for its gaps. */
#define RULE_SET_MAX	(UW_TABLE_MAX_RULES - 1)
#define RULE_WORDS	(sizeof(struct uw_rule) / sizeof(u32))

struct rule_set {
	u32 nr;
	u64 factors[RULE_WORDS];
	u16 slots[2 * UW_TABLE_MAX_RULES];	/* open addressing: a number plus one, or 0 */
	struct uw_rule rules[RULE_SET_MAX];
};

void rule_set_init(struct rule_set *set);
int rule_set_add(struct rule_set *set, const struct uw_rule *rule);

#endif /* _UNWINDCTL_SFRAME_RULE_SET_H */
