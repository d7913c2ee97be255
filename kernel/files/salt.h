/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_SALT_H
#define _UNWIND_USER_SALT_H

#include <linux/atomic.h>

extern atomic64_t uw_global_salt;

u64 uw_new_salt(void);
void uw_forget_cached_rules(void);
void uw_salt_init(void);

#endif /* _UNWIND_USER_SALT_H */
