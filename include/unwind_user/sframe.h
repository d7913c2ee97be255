/* SPDX-License-Identifier: GPL-2.0 */
/* The SFrame decoder: untrusted bytes in, rules out. */
#ifndef _UNWIND_USER_SFRAME_H
#define _UNWIND_USER_SFRAME_H

#include <unwind_user/fault.h>
#include <unwind_user/rule.h>
#include <unwind_user/sframe_format.h>

/**
 * struct uw_sframe_abi - what the format leaves to each architecture
 * @id: SFRAME_ABI_*
 * @big_endian: the byte order of its sections
 * @sp: DWARF number of the stack pointer
 * @fp: DWARF number of the frame pointer
 * @ra: DWARF number of the return address
 * @cfa_scale: a CFA offset is stored as (offset - @cfa_bias) / @cfa_scale
 * @cfa_bias: the CFA lies this far above the caller's stack pointer
 */
struct uw_sframe_abi {
	u8 id;
	bool big_endian;
	u8 sp;
	u8 fp;
	u8 ra;
	u8 cfa_scale;
	u8 cfa_bias;
};

/* One table, from its header to the end of its rows. It borrows the bytes. */
struct uw_sframe {
	const struct uw_sframe_abi *abi;
	const u8 *header;
	const u8 *fdes;
	const u8 *rows;
	u64 address;		/* of the header */
	size_t size;
	u32 nr_functions;
	u32 nr_rows;
	u32 rows_size;
	u8 version;
	u8 flags;
	s8 fixed_fp;
	s8 fixed_ra;
};

/* One function, and the position of its next row. */
struct uw_sframe_function {
	u64 start;
	u32 size;
	u32 nr_rows;
	u32 cursor;		/* offset in the row area */
	u8 start_width;
	u8 type;		/* SFRAME_FDE_DEFAULT etc. */
	u8 repeat;		/* the rows describe stubs of this size, or 0 */
	bool signal;
};

struct uw_sframe_row {
	u32 start;		/* relative to the function, or to the stub */
	struct uw_rule rule;
};

const struct uw_sframe_abi *uw_sframe_abi(u8 id);
enum uw_fault uw_sframe_open(struct uw_sframe *sframe, const void *data, size_t size, u64 address);
enum uw_fault uw_sframe_function(const struct uw_sframe *sframe, u32 index,
				 struct uw_sframe_function *function);
enum uw_fault uw_sframe_next_row(const struct uw_sframe *sframe,
				 struct uw_sframe_function *function, struct uw_sframe_row *row);
u32 uw_sframe_skip_row(const struct uw_sframe *sframe, struct uw_sframe_function *function,
		       u32 *start);

#endif /* _UNWIND_USER_SFRAME_H */
