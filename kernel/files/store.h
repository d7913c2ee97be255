/* SPDX-License-Identifier: GPL-2.0 */
/* What only records and jobs use of the store. The rest is in file.h. */
#ifndef _UNWIND_USER_STORE_H
#define _UNWIND_USER_STORE_H

#include "file.h"

void uw_file_data_set_content(struct uw_file_data *data, struct uw_content *content);
void uw_file_data_free(struct uw_file_data *data);

bool uw_store_postpone(struct uw_file *file);
void uw_store_publish(struct uw_file *file, struct uw_file_data *data);
void uw_store_remove(struct uw_file *file);

#endif /* _UNWIND_USER_STORE_H */
