// SPDX-License-Identifier: GPL-2.0
/* A hash set that numbers the distinct rules of a file. */
#include <sys/auxv.h>

#include "rule_set.h"

/* @set is zeroed memory, most of which is never touched. */
void rule_set_init(struct rule_set *set)
{
	u64 seed;

	/*
	 * A random seed keeps a file from choosing rules that collide; the rules' numbers do
	 * not depend on it. These bytes come with exec, so the sandbox needs no call for them.
	 */
	memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof(seed));
	for (size_t i = 0; i < RULE_WORDS; i++) {
		seed = (seed ^ seed >> 32) * GOLDEN_RATIO_64 + 1;
		set->factors[i] = seed;
	}
}

/* Called for every row, so the multiplications are independent and can run in parallel. */
static u32 hash_rule(const struct rule_set *set, const struct uw_rule *rule)
{
	u64 sum = 0;

#pragma GCC unroll 16
	for (size_t i = 0; i < RULE_WORDS; i++) {
		u32 word;

		memcpy(&word, (const u32 *)rule + i, sizeof(word));
		sum += word * set->factors[i];
	}
	return (sum ^ sum >> 32) * GOLDEN_RATIO_64 >> 32;
}

/* Return: the number of @rule, or -1 if it is new and the set is full. */
int rule_set_add(struct rule_set *set, const struct uw_rule *rule)
{
	u32 slot = hash_rule(set, rule);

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
