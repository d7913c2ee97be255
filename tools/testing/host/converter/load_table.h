/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the converter's output through the module's own validation. */
#ifndef _LOAD_TABLE_H
#define _LOAD_TABLE_H

#include <unwind_user/table.h>

#include "util/buffer.h"

struct buffer read_file(const char *path);
enum uw_fault build_table(const struct buffer *sframe, struct uw_table **table);
struct uw_table *load_table(const char *path);

#endif /* _LOAD_TABLE_H */
