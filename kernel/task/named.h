/* SPDX-License-Identifier: GPL-2.0 */
/* Room for the named frames of a stack. See named.c. */
#ifndef _UNWIND_USER_NAMED_H
#define _UNWIND_USER_NAMED_H

#include <unwind_user/names.h>

#define UW_NAMED_SPARE_WORDS	72

/**
 * struct uw_named_stack - what a walk needs for names, and gives
 * @names: the names
 * @marks: one for each native frame
 * @max_marks: their number
 * @depth: the walk goes this deep at least, if the process has a runtime
 * @budget: what is left for spelling the names out
 * @lacks_page: that has met a page that is not present
 * @record: for a client while it delivers: a word for each mark and name, and some to spare
 * @texts: room for the text of one name, or of all where the task's memory will be out of reach
 * @texts_size: its size
 * @texts_used: how much of that the names point to
 */
struct uw_named_stack {
	struct uw_names names;
	struct uw_mark *marks;
	unsigned int max_marks;
	unsigned int depth;
	long budget;
	bool lacks_page;
	u64 *record;
	char *texts;
	size_t texts_size;
	size_t texts_used;
};

/* Who walks. The first two have room on each CPU, and keep preemption disabled. */
enum uw_named_user {
	UW_NAMED_DEFERRED,
	UW_NAMED_PAUSED,
	UW_NAMED_OFF_CPU,
	UW_NAMED_LATE,
	UW_NR_NAMED_USERS
};

int uw_named_enable(void);
struct uw_named_stack *uw_named_get(enum uw_named_user user, unsigned int depth);
void uw_named_spell_all(struct uw_named_stack *named, struct uw_walk *walk);

struct uw_named_stack *uw_named_keep(const struct uw_named_stack *named, size_t *size);
void uw_named_restore(struct uw_named_stack *named, const struct uw_named_stack *kept);
void uw_named_exit(void);

#endif /* _UNWIND_USER_NAMED_H */
