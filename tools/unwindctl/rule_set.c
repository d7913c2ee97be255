// SPDX-License-Identifier: GPL-2.0
#include <sys/random.h>

#include "rule_set.h"

/* @set is zeroed memory, most of which is never touched. */
void rule_set_init(struct rule_set *set)
{
	/* Keeps a file from choosing rules that collide. The numbers do not depend on it. */
	if (getrandom(&set->seed, sizeof(set->seed), GRND_NONBLOCK) < 0)
		set->seed = (uintptr_t)set >> 12;
}

/* Return: the number of @rule, or -1 if it is new and the set is full. */
int rule_set_add(struct rule_set *set, const struct uw_rule *rule)
{
	u32 slot = jhash2((const u32 *)rule, sizeof(*rule) / sizeof(u32), set->seed);

	for (; set->slots[slot %= ARRAY_SIZE(set->slots)]; slot++) {
		if (!memcmp(&set->rules[set->slots[slot] - 1], rule, sizeof(*rule)))
			return set->slots[slot] - 1;
	}

	if (set->nr == RULE_SET_MAX)
		return -1;
	set->rules[set->nr++] = *rule;
	set->slots[slot] = set->nr;
	return set->nr - 1;
}
