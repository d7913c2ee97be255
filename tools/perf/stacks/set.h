/* SPDX-License-Identifier: GPL-2.0 */
/* A set of byte strings that numbers its members from 0, and keeps a value with each. */
#ifndef __PERF_STACKS_SET_H
#define __PERF_STACKS_SET_H

#include <stddef.h>
#include <linux/types.h>

struct hashmap;

struct set {
	size_t value_size;
	u32 nr;
	struct member **members;
	struct hashmap *index;
};

#define SET_OF(type) { .value_size = sizeof(type) }

/* Return: the number of @key. A new member gets set->nr, and a value of zeroes. */
u32 set__add(struct set *set, const void *key, size_t size);
/* These stay where they are until the set is cleared. */
void *set__value(const struct set *set, u32 number);
const void *set__key(const struct set *set, u32 number, size_t *size);
void set__clear(struct set *set);

/* Exits if an allocation has failed. */
void *checked(void *allocation);

#endif /* __PERF_STACKS_SET_H */
