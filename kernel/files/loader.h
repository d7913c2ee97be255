/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_USER_LOADER_H
#define _UNWIND_USER_LOADER_H

#include "file.h"
#include "source.h"

void uw_load(const struct uw_source *source, struct uw_file_data *data);
void uw_test_converter(struct uw_file_data *data);

#endif /* _UNWIND_USER_LOADER_H */
