// SPDX-License-Identifier: GPL-2.0
/*
 * Makes salts. A salt is a secret number that is added to an address to form a key of the rule
 * cache. The cache is never flushed: a new salt makes the old entries miss. Each address space has
 * its own salt, and a global one is added to it to cover changes to files.
 */
#include <linux/cache.h>
#include <linux/random.h>
#include <linux/siphash.h>

#include "salt.h"

static siphash_key_t salt_key;
atomic64_t uw_global_salt __read_mostly;

u64 uw_new_salt(void)
{
	static atomic64_t nr_salts;

	return siphash_1u64(atomic64_inc_return(&nr_salts), &salt_key);
}

/* Invalidates the cached rules of every address space, after a change to a file. */
void uw_forget_cached_rules(void)
{
	/* Fully ordered; pairs with the smp_rmb() in uw_space_salt(). */
	atomic64_add_return(uw_new_salt(), &uw_global_salt);
}

void __init uw_salt_init(void)
{
	get_random_bytes(&salt_key, sizeof(salt_key));
}
