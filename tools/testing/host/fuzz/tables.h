/* SPDX-License-Identifier: GPL-2.0 */
/* Builds tables as the module does, and checks what must be true of any table. */
#ifndef _FUZZ_TABLES_H
#define _FUZZ_TABLES_H

#include <asm/unwind_user_regs.h>
#include <unwind_user/sframe.h>
#include <unwind_user/table.h>

#include "fuzz.h"

#define IS_X86		(UW_SFRAME_ABI == SFRAME_ABI_X86_64)
#define IS_S390X	(UW_SFRAME_ABI == SFRAME_ABI_S390X)
#define USER_END	(IS_X86 ? 0x7ffffffff000UL : BIT(IS_S390X ? 53 : 48))

/* The limits of loader.c, and those of prctl.c. */
struct uw_table_spec file_spec(void);
struct uw_table_spec registered_spec(u64 code_start, u64 code_size);

/* *@table is %NULL after a fault. */
enum uw_fault build_checked(struct uw_section *sections, unsigned int nr,
			    struct uw_table_spec spec, struct uw_table **table);

#endif /* _FUZZ_TABLES_H */
