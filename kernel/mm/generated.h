/* SPDX-License-Identifier: GPL-2.0 */
/* Rules for generated code that has no registered section. See generated.c. */
#ifndef _UNWIND_USER_GENERATED_H
#define _UNWIND_USER_GENERATED_H

#include "space.h"

enum uw_code uw_generated_rule(struct uw_space *space, unsigned long address,
			       const struct uw_rule **rule);
struct uw_mapping *uw_generated_find(struct uw_space *space, unsigned long address);
enum uw_code uw_snapshot_rule(const struct uw_mapping *snapshot, unsigned long address,
			      const struct uw_rule **rule);

bool uw_generated_may_update(const struct uw_space *space);
struct uw_file *uw_generated_update(struct uw_space *space, struct task_struct *task,
				    unsigned long address);

#endif /* _UNWIND_USER_GENERATED_H */
