/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which users name a place in a file. */
#ifndef _UNWINDCTL_INSPECT_PLACE_H
#define _UNWINDCTL_INSPECT_PLACE_H

#include "util/error.h"

/**
 * struct place - NAME or NAME+OFFSET
 * @name: an address, a symbol, a path, or empty
 * @offset: 0 if there is none
 * @has_offset: whether there is one
 * @is_decimal: it was written without 0x
 */
struct place {
	char *name;
	u64 offset;
	bool has_offset;
	bool is_decimal;
};

bool place_parse(struct place *place, const char *text, struct error *error);
bool parse_address(const char *text, u64 *address);

#endif /* _UNWINDCTL_INSPECT_PLACE_H */
