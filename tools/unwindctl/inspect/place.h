/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which users name a place in a file. */
#ifndef _UNWINDCTL_INSPECT_PLACE_H
#define _UNWINDCTL_INSPECT_PLACE_H

#include "util/error.h"

/* NAME or NAME+OFFSET. */
struct place {
	char *name;		/* an address, a symbol, a path, or empty */
	u64 offset;		/* 0 if there is none */
	bool has_offset;	/* whether there is one */
	bool is_decimal;	/* it was written without 0x */
};

bool place_parse(struct place *place, const char *text, struct error *error);
bool parse_address(const char *text, u64 *address);

#endif /* _UNWINDCTL_INSPECT_PLACE_H */
