/* SPDX-License-Identifier: GPL-2.0 */
/* The interpreter of CFA programs: bytes in, rules out. It allocates nothing. */
#ifndef _UNWINDCTL_CFI_H
#define _UNWINDCTL_CFI_H

#include "cfi_expression.h"

#ifndef CFI_MAX_REMEMBERED
#define CFI_MAX_REMEMBERED	128
#endif

/* Only the columns that a rule has are kept, so that a state is cheap to copy. */
struct cfi_state {
	s64 cfa_offset;
	u64 cfa_register;
	struct cfi_value cfa_expression;	/* replaces those two if @has_expression */
	struct cfi_stubs stubs;
	bool has_expression;
	bool ra_undefined;
	bool ra_signed;
	struct uw_formula ra, fp, sp;
	struct uw_formula saved_sp;	/* what the CFI says of SP, where @sp does not go by it */
	u32 saved;
};

/* What the FDEs of one CIE share. */
struct cfi_cie {
	const struct arch *arch;
	u64 code_factor;
	s64 data_factor;
	u64 ra_column;
	u8 pointer_encoding;
	bool has_fde_data;		/* its FDEs have a block of augmentation data */
	bool signal;
	bool key_b;
	struct cfi_state initial;	/* set by cfi_prepare_cie() */
};

/* @rule holds for [@start, @end); it is %UW_RULE_STOP where no rule can say what the CFI does. */
struct cfi_row {
	u64 start;
	u64 end;
	struct uw_rule rule;
	struct cfi_stubs stubs;
	struct uw_formula saved_sp;
};

/* One run of a program. Afterwards, @program.failed says whether it was malformed. */
struct cfi_run {
	const struct cfi_cie *cie;
	const struct uw_sframe_abi *abi;
	struct reader program;
	u64 location;
	u64 end;
	struct cfi_state state;
	bool may_be_trampoline;
	unsigned int nr_remembered;
	struct cfi_state remembered[CFI_MAX_REMEMBERED];
};

bool cfi_prepare_cie(struct cfi_cie *cie, struct reader program);
void cfi_start(struct cfi_run *run, const struct cfi_cie *cie, struct reader program,
	       u64 start, u64 end);
bool cfi_next_row(struct cfi_run *run, struct cfi_row *row);

/* cfi_entry.c */
struct reader cfi_take_entry(struct reader *section, unsigned int *id_size);
bool cfi_read_augmentation(struct cfi_cie *cie, const char *letters, struct reader data);
bool cfi_read_fde_head(const struct cfi_cie *cie, struct reader *body, u64 *start, u64 *size);

#endif /* _UNWINDCTL_CFI_H */
