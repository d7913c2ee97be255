/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_JOBS_H
#define _UNWIND_USER_JOBS_H

#include "file.h"
#include "source.h"

int uw_job_start(struct uw_file *file, const struct uw_source *source, struct task_struct *task);
bool uw_job_wait(struct uw_file *file, unsigned long deadline, unsigned long max_wait,
		 unsigned int freezable);

bool uw_jobs_exist(void);
void uw_jobs_release_mount(const struct vfsmount *mount);

int uw_jobs_init(void);
void uw_jobs_exit(void);

#endif /* _UNWIND_USER_JOBS_H */
