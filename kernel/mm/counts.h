/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_COUNTS_H
#define _UNWIND_USER_COUNTS_H

#include <linux/seq_file.h>

#include <unwind_user/api.h>

/* The path of a cut in code that belongs to no file. */
#define UW_NO_FILE	"[unknown]"

struct uw_space;

const struct uw_mapping *uw_describe_frame(struct uw_space *space,
					   const struct unwind_user_trace *trace,
					   unsigned int index, u64 *offset);
void uw_count_walk(const struct unwind_user_trace *trace, const struct mm_struct *mm);
void uw_show_cut(struct seq_file *seq, u64 count, enum unwind_user_end end, u64 offset,
		 const char *path);
void uw_cuts_reset(void);
int uw_cuts_show(struct seq_file *seq, void *unused);
int uw_cuts_init(void);
void uw_cuts_exit(void);

#endif /* _UNWIND_USER_COUNTS_H */
