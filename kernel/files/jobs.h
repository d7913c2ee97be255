/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_JOBS_H
#define _UNWIND_USER_JOBS_H

#include "file.h"
#include "source.h"

/**
 * enum uw_urgency - why a table is made
 * @UW_AHEAD: a profiled process maps the file; the table may never be used
 * @UW_NEEDED: a stack was cut for lack of it, or root asks for it
 */
enum uw_urgency { UW_AHEAD, UW_NEEDED };

int uw_job_start(struct uw_file *file, const struct uw_source *source, struct task_struct *task,
		 enum uw_urgency urgency, gfp_t gfp);
void uw_job_hurry(struct uw_file *file);
bool uw_file_is_loading(struct uw_file *file);
int uw_job_wait(struct uw_file *file);
void uw_jobs_notify(struct delayed_work *work);

bool uw_jobs_exist(void);
void uw_jobs_release_mount(const struct vfsmount *mount);

int uw_jobs_init(void);
void uw_jobs_exit(void);

#endif /* _UNWIND_USER_JOBS_H */
