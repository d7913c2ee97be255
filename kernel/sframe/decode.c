// SPDX-License-Identifier: GPL-2.0
/*
 * The SFrame decoder. It checks each field as it reads it, so any bytes may be
 * given to it, as long as they do not change meanwhile.
 */
#include <unwind_user/sframe.h>

/* Version 1 does not record the size of a PLT stub; 16 fits every PLT of ld 2.40. */
#define V1_REPEAT	16

static const struct uw_sframe_abi abis[] = {
	{ SFRAME_ABI_ARM64_BE,	true,  .sp = 31, .fp = 29, .ra = 30, .cfa_scale = 1 },
	{ SFRAME_ABI_ARM64,	false, .sp = 31, .fp = 29, .ra = 30, .cfa_scale = 1 },
	{ SFRAME_ABI_X86_64,	false, .sp = 7,  .fp = 6,  .ra = 16, .cfa_scale = 1 },
	{ SFRAME_ABI_S390X,	true,  .sp = 15, .fp = 11, .ra = 14, .cfa_scale = 8,
	  .cfa_bias = 160 },
};

/* The words of one row, consumed from the front. */
struct words {
	const struct uw_sframe *sframe;
	const u8 *next;
	u8 width;
	u8 left;
};

const struct uw_sframe_abi *uw_sframe_abi(u8 id)
{
	return id >= 1 && id <= ARRAY_SIZE(abis) ? &abis[id - 1] : NULL;
}

static u64 get_unsigned(const struct uw_sframe *sframe, const u8 *bytes, unsigned int width)
{
	u64 value = 0;
	unsigned int i;

	for (i = 0; i < width; i++)
		value = value << 8 | bytes[sframe->abi->big_endian ? i : width - 1 - i];
	return value;
}

static s64 get_signed(const struct uw_sframe *sframe, const u8 *bytes, unsigned int width)
{
	return sign_extend64(get_unsigned(sframe, bytes, width), 8 * width - 1);
}

static size_t fde_size(const struct uw_sframe *sframe)
{
	static const u8 sizes[] = { SFRAME_V1_FDE_SIZE, SFRAME_V2_FDE_SIZE, SFRAME_V3_FDE_SIZE };

	return sizes[sframe->version - 1];
}

static u8 known_flags(const struct uw_sframe *sframe)
{
	return SFRAME_F_SORTED | (sframe->version < 3 ? SFRAME_F_FRAME_POINTER : 0) |
	       (sframe->version > 1 ? SFRAME_F_PCREL : 0);
}

static enum uw_fault read_identity(struct uw_sframe *sframe, const u8 *header)
{
	bool big_endian = (header[0] << 8 | header[1]) == SFRAME_MAGIC;

	if (!big_endian && (header[1] << 8 | header[0]) != SFRAME_MAGIC)
		return UW_FAULT_MAGIC;

	sframe->version = header[SFRAME_HDR_VERSION];
	if (sframe->version < 1 || sframe->version > 3)
		return UW_FAULT_VERSION;

	sframe->abi = uw_sframe_abi(header[SFRAME_HDR_ABI]);
	if (!sframe->abi || sframe->abi->big_endian != big_endian)
		return UW_FAULT_ABI;

	sframe->flags = header[SFRAME_HDR_FLAGS];
	sframe->fixed_fp = header[SFRAME_HDR_FIXED_FP];
	sframe->fixed_ra = header[SFRAME_HDR_FIXED_RA];
	if (sframe->flags & ~known_flags(sframe))
		return UW_FAULT_HEADER;

	/* x86-64 has no link register to fall back on. */
	if (sframe->abi->id == SFRAME_ABI_X86_64 && !sframe->fixed_ra)
		return UW_FAULT_HEADER;
	return UW_OK;
}

/**
 * uw_sframe_open() - check a table's header
 * @sframe: filled in; its size is the table's own extent
 * @data: the table's first byte
 * @size: the bytes available, which may be more than the table
 * @address: where @data lies in the address space that the table describes
 *
 * Return: %UW_OK, or what is wrong.
 */
enum uw_fault uw_sframe_open(struct uw_sframe *sframe, const void *data, size_t size, u64 address)
{
	u64 body, fdes, fdes_end, rows, rows_end;
	const u8 *header = data;
	enum uw_fault fault;

	if (size < SFRAME_HDR_SIZE)
		return UW_FAULT_TRUNCATED;

	fault = read_identity(sframe, header);
	if (fault)
		return fault;

	sframe->nr_functions = get_unsigned(sframe, header + SFRAME_HDR_NR_FDES, 4);
	sframe->nr_rows = get_unsigned(sframe, header + SFRAME_HDR_NR_ROWS, 4);
	sframe->rows_size = get_unsigned(sframe, header + SFRAME_HDR_ROWS_SIZE, 4);

	body = SFRAME_HDR_SIZE + header[SFRAME_HDR_AUX_SIZE];
	fdes = body + get_unsigned(sframe, header + SFRAME_HDR_FDES_OFFSET, 4);
	rows = body + get_unsigned(sframe, header + SFRAME_HDR_ROWS_OFFSET, 4);
	fdes_end = fdes + (u64)sframe->nr_functions * fde_size(sframe);
	rows_end = rows + sframe->rows_size;

	if (fdes_end > size || rows_end > size)
		return UW_FAULT_TRUNCATED;
	if (max(fdes, rows) < min(fdes_end, rows_end) ||
	    sframe->nr_rows > sframe->rows_size / SFRAME_MIN_ROW_SIZE)
		return UW_FAULT_HEADER;

	sframe->header = header;
	sframe->fdes = header + fdes;
	sframe->rows = header + rows;
	sframe->address = address;
	sframe->size = max(fdes_end, rows_end);
	return UW_OK;
}

static bool rows_hold(const struct uw_sframe *sframe, u64 offset, u64 size)
{
	return offset + size <= sframe->rows_size;
}

/**
 * uw_sframe_function() - decode a function descriptor
 * @sframe: an open table
 * @index: below its number of functions
 * @function: filled in, ready for uw_sframe_next_row()
 *
 * Return: %UW_OK, or what is wrong.
 */
enum uw_fault uw_sframe_function(const struct uw_sframe *sframe, u32 index,
				 struct uw_sframe_function *function)
{
	const u8 *fde = sframe->fdes + index * fde_size(sframe);
	u8 info, repeat;

	function->start = sframe->address;
	if (sframe->flags & SFRAME_F_PCREL)
		function->start += fde - sframe->header;

	if (sframe->version < 3) {
		function->start += get_signed(sframe, fde + SFRAME_V1_FDE_START, 4);
		function->size = get_unsigned(sframe, fde + SFRAME_V1_FDE_LENGTH, 4);
		function->cursor = get_unsigned(sframe, fde + SFRAME_V1_FDE_DATA, 4);
		function->nr_rows = get_unsigned(sframe, fde + SFRAME_V1_FDE_NR_ROWS, 4);
		function->type = SFRAME_FDE_DEFAULT;
		info = fde[SFRAME_V1_FDE_INFO] & ~SFRAME_FDE_SIGNAL;
		repeat = sframe->version == 1 ? V1_REPEAT : fde[SFRAME_V2_FDE_REPEAT];
	} else {
		u32 data = get_unsigned(sframe, fde + SFRAME_V3_FDE_DATA, 4);
		const u8 *attr;

		if (!rows_hold(sframe, data, SFRAME_V3_ATTR_SIZE))
			return UW_FAULT_FUNCTION;

		attr = sframe->rows + data;
		function->start += get_signed(sframe, fde + SFRAME_V3_FDE_START, 8);
		function->size = get_unsigned(sframe, fde + SFRAME_V3_FDE_LENGTH, 4);
		function->cursor = data + SFRAME_V3_ATTR_SIZE;
		function->nr_rows = get_unsigned(sframe, attr + SFRAME_V3_ATTR_NR_ROWS, 2);
		function->type = attr[SFRAME_V3_ATTR_TYPE] & SFRAME_FDE_TYPE_MASK;
		info = attr[SFRAME_V3_ATTR_INFO];
		repeat = attr[SFRAME_V3_ATTR_REPEAT];
	}

	if ((info & SFRAME_FDE_WIDTH_MASK) > 2 || (info & SFRAME_FDE_PCMASK && !repeat) ||
	    function->start + function->size < function->start ||
	    !rows_hold(sframe, function->cursor, (u64)function->nr_rows * SFRAME_MIN_ROW_SIZE))
		return UW_FAULT_FUNCTION;

	function->start_width = 1 << (info & SFRAME_FDE_WIDTH_MASK);
	function->repeat = info & SFRAME_FDE_PCMASK ? repeat : 0;
	function->signal = info & SFRAME_FDE_SIGNAL;
	return UW_OK;
}

static u32 take_unsigned(struct words *words)
{
	u32 word = get_unsigned(words->sframe, words->next, words->width);

	words->next += words->width;
	words->left--;
	return word;
}

static s32 take_signed(struct words *words)
{
	return sign_extend64(take_unsigned(words), 8 * words->width - 1);
}

/* What holds for a register that the row does not mention. */
static void set_defaults(const struct uw_sframe *sframe, struct uw_rule *rule)
{
	const struct uw_sframe_abi *abi = sframe->abi;

	rule->kind = UW_RULE_STEP;
	rule->sp = UW_VALUE(UW_BASE_CFA, -abi->cfa_bias);
	rule->ra = sframe->fixed_ra ? UW_LOAD(UW_BASE_CFA, sframe->fixed_ra) : UW_VALUE(abi->ra, 0);
	rule->fp = sframe->fixed_fp ? UW_LOAD(UW_BASE_CFA, sframe->fixed_fp) : UW_VALUE(abi->fp, 0);
}

static bool unscale_cfa(const struct uw_sframe *sframe, struct uw_rule *rule)
{
	s64 offset = (s64)rule->cfa.offset * sframe->abi->cfa_scale + sframe->abi->cfa_bias;

	rule->cfa.offset = offset;
	return rule->cfa.offset == offset;
}

static void take_slot(struct words *words, struct uw_formula *formula)
{
	bool s390x = words->sframe->abi->id == SFRAME_ABI_S390X;
	s32 word = take_signed(words);

	/* s390x pads with 0, and before version 3 an odd word names a register. */
	if (s390x && word & 1 && words->sframe->version < 3) {
		if (word > 0 && word >> 1 < UW_MAX_REGS)
			*formula = UW_VALUE(word >> 1, 0);
		else
			*formula = (struct uw_formula){};
	} else if (word || !s390x) {
		*formula = UW_LOAD(UW_BASE_CFA, word);
	}
}

static bool decode_default(struct words *words, u8 info, struct uw_rule *rule)
{
	const struct uw_sframe *sframe = words->sframe;

	rule->cfa = UW_VALUE(info & SFRAME_ROW_SP_BASED ? sframe->abi->sp : sframe->abi->fp,
			     take_signed(words));
	if (words->left && !sframe->fixed_ra)
		take_slot(words, &rule->ra);
	if (words->left)
		take_slot(words, &rule->fp);
	return !words->left && unscale_cfa(sframe, rule);
}

/* Leaves @formula alone if the row has no rule for it. */
static bool take_flexible(struct words *words, struct uw_formula *formula)
{
	u32 control = words->left ? take_unsigned(words) : 0;
	u32 reg = control >> SFRAME_FLEX_REG_SHIFT;

	if (!control)
		return true;
	if (!words->left)
		return false;

	formula->op = control & SFRAME_FLEX_LOAD ? UW_OP_LOAD : UW_OP_VALUE;
	formula->base = control & SFRAME_FLEX_REGISTER ? reg : UW_BASE_CFA;
	formula->offset = take_signed(words);

	/* gas 2.46 writes register 0x1fffffff for some CFI that it misreads. */
	if (control & SFRAME_FLEX_REGISTER && reg >= UW_MAX_REGS)
		*formula = (struct uw_formula){};
	return true;
}

static bool decode_flexible(struct words *words, struct uw_rule *rule)
{
	/* The CFA has no default, and cannot be based on itself. */
	rule->cfa.base = UW_BASE_CFA;

	return take_flexible(words, &rule->cfa) && rule->cfa.base != UW_BASE_CFA &&
	       take_flexible(words, &rule->ra) && take_flexible(words, &rule->fp) &&
	       !words->left && unscale_cfa(words->sframe, rule);
}

static bool read_formula(const struct uw_sframe *sframe, const u8 *bytes,
			 struct uw_formula *formula)
{
	formula->offset = get_signed(sframe, bytes + SFRAME_FORMULA_OFFSET, 4);
	formula->op = bytes[SFRAME_FORMULA_OP];
	formula->base = bytes[SFRAME_FORMULA_BASE];

	return formula->op < UW_NR_OPS &&
	       (formula->base < UW_MAX_REGS || formula->base == UW_BASE_CFA);
}

static bool decode_extended(struct words *words, struct uw_rule *rule)
{
	const struct uw_sframe *sframe = words->sframe;
	u64 offset = (u64)take_unsigned(words) * SFRAME_EXT_SIZE;
	const u8 *record;

	if (words->left || !rows_hold(sframe, offset, SFRAME_EXT_SIZE))
		return false;

	record = sframe->rows + offset;
	if (record[SFRAME_EXT_KIND] != UW_RULE_STEP) {
		*rule = (struct uw_rule){ .kind = record[SFRAME_EXT_KIND] };
		return rule->kind < UW_NR_RULE_KINDS;
	}

	rule->cfa_addend = get_signed(sframe, record + SFRAME_EXT_CFA_ADDEND, 4);
	rule->saved = get_unsigned(sframe, record + SFRAME_EXT_SAVED, 4);
	rule->cfa_index = record[SFRAME_EXT_CFA_INDEX];
	rule->cfa_scale = record[SFRAME_EXT_CFA_SCALE];
	rule->flags = record[SFRAME_EXT_FLAGS];

	return read_formula(sframe, record + SFRAME_EXT_CFA, &rule->cfa) &&
	       read_formula(sframe, record + SFRAME_EXT_RA, &rule->ra) &&
	       read_formula(sframe, record + SFRAME_EXT_FP, &rule->fp) &&
	       read_formula(sframe, record + SFRAME_EXT_SP, &rule->sp) &&
	       rule->cfa.base != UW_BASE_CFA && rule->cfa_index < UW_MAX_REGS &&
	       !(rule->flags & ~UW_RULE_FLAGS);
}

static bool decode_rule(u8 type, struct words *words, u8 info, struct uw_rule *rule)
{
	*rule = (struct uw_rule){};

	/* A type from a later revision of the format says nothing that we can use. */
	if (type > SFRAME_FDE_FLEXIBLE && type != SFRAME_FDE_EXTENDED)
		return true;

	if (!words->left) {
		rule->kind = UW_RULE_ROOT;
		return words->sframe->version > 1;
	}

	set_defaults(words->sframe, rule);
	if (info & SFRAME_ROW_SIGNED_RA)
		rule->flags = UW_RULE_SIGNED_RA;

	switch (type) {
	case SFRAME_FDE_DEFAULT:
		return decode_default(words, info, rule);
	case SFRAME_FDE_FLEXIBLE:
		return decode_flexible(words, rule);
	default:
		return decode_extended(words, rule);
	}
}

/* Steps over the next row, and finds its parts. Return: whether it is all there. */
static __always_inline bool take_row(struct uw_sframe_function *function, u32 *start, u8 *info,
				     struct words *words)
{
	const struct uw_sframe *sframe = words->sframe;
	const u8 *bytes = sframe->rows + function->cursor;
	u32 size = function->start_width + 1;

	if (!rows_hold(sframe, function->cursor, size))
		return false;

	*start = get_unsigned(sframe, bytes, function->start_width);
	*info = bytes[function->start_width];
	words->next = bytes + size;
	words->left = *info >> SFRAME_ROW_COUNT_SHIFT & SFRAME_ROW_COUNT_MASK;
	words->width = 1 << (*info >> SFRAME_ROW_WIDTH_SHIFT & SFRAME_ROW_WIDTH_MASK);

	size += words->left * words->width;
	if (words->width > 4 || !rows_hold(sframe, function->cursor, size))
		return false;

	function->cursor += size;
	return true;
}

/**
 * uw_sframe_next_row() - decode a function's next row
 * @sframe: an open table
 * @function: from uw_sframe_function(); call this once for each of its rows
 * @row: filled in
 *
 * Return: %UW_OK, or what is wrong.
 */
enum uw_fault uw_sframe_next_row(const struct uw_sframe *sframe,
				 struct uw_sframe_function *function, struct uw_sframe_row *row)
{
	struct words words = { .sframe = sframe };
	u8 info;

	if (!take_row(function, &row->start, &info, &words))
		return UW_FAULT_ROW;
	return decode_rule(function->type, &words, info, &row->rule) ? UW_OK : UW_FAULT_ROW;
}

/**
 * uw_sframe_skip_row() - as uw_sframe_next_row(), without decoding or checking the rule
 * @sframe: an open table
 * @function: from uw_sframe_function()
 * @start: gets the row's start
 *
 * Return: all that the rule is decoded from, so rows of @sframe with the same signature have
 * the same rule; or 0 if the row is too long for that, or malformed.
 */
u32 uw_sframe_skip_row(const struct uw_sframe *sframe, struct uw_sframe_function *function,
		       u32 *start)
{
	struct words words = { .sframe = sframe };
	u8 info;

	if (!take_row(function, start, &info, &words) || words.left * words.width > sizeof(u16))
		return 0;
	return (function->type + 1) << 24 | info << 16 |
	       get_unsigned(sframe, words.next, words.left * words.width);
}
