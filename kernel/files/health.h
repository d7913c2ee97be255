/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_HEALTH_H
#define _UNWIND_USER_HEALTH_H

#include "file.h"

void uw_health_note(const struct uw_file_data *result);
int uw_health_show(struct seq_file *seq, void *unused);

#endif /* _UNWIND_USER_HEALTH_H */
