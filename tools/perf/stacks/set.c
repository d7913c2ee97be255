// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <linux/err.h>
#include <linux/kernel.h>

#include "set.h"
#include "util/debug.h"
#include "util/hashmap.h"

struct member {
	const void *key;
	u32 size;
	u32 hash;
	u64 value[];	/* and after it, the key */
};

void *checked(void *allocation)
{
	if (IS_ERR_OR_NULL(allocation)) {
		pr_err("Out of memory.\n");
		exit(1);
	}
	return allocation;
}

static size_t hash_member(long member, void *context __maybe_unused)
{
	return ((const struct member *)member)->hash;
}

static bool are_equal(long first, long second, void *context __maybe_unused)
{
	const struct member *a = (void *)first, *b = (void *)second;

	return a->hash == b->hash && a->size == b->size && !memcmp(a->key, b->key, a->size);
}

u32 set__add(struct set *set, const void *key, size_t size)
{
	struct member wanted = { key, size, crc32(0, key, size) }, *member;
	size_t value_size = round_up(set->value_size, sizeof(u64));
	long number;

	if (!set->index)
		set->index = checked(hashmap__new(hash_member, are_equal, NULL));
	if (hashmap__find(set->index, &wanted, &number))
		return number;

	member = checked(calloc(1, sizeof(*member) + value_size + size));
	*member = wanted;
	member->key = memcpy((char *)member->value + value_size, key, size);
	if (hashmap__add(set->index, member, (long)set->nr))
		checked(NULL);

	/* The array is full at each power of two. */
	if (!(set->nr & (set->nr - 1)))
		set->members = checked(reallocarray(set->members, 2 * set->nr + 1, sizeof(member)));
	set->members[set->nr] = member;
	return set->nr++;
}

void *set__value(const struct set *set, u32 number)
{
	return set->members[number]->value;
}

const void *set__key(const struct set *set, u32 number, size_t *size)
{
	if (size)
		*size = set->members[number]->size;
	return set->members[number]->key;
}

void set__clear(struct set *set)
{
	while (set->nr)
		free(set->members[--set->nr]);
	free(set->members);
	hashmap__free(set->index);
	*set = (struct set){ .value_size = set->value_size };
}
