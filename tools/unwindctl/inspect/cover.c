// SPDX-License-Identifier: GPL-2.0
/* Works out where the rule for an address comes from, or why there is none. */
#include "cover.h"

const char *const cover_names[NR_COVERS] = {
	[COVER_EH_FRAME]	= "from .eh_frame",
	[COVER_DEBUG_FRAME]	= "from .debug_frame",
	[COVER_PCLNTAB]		= "from Go's pclntab",
	[COVER_SFRAME]		= "from .sframe",
	[COVER_INFERRED]	= "inferred from the code",
	[COVER_SAVED]		= "from the table",
	[COVER_NO_CFI]		= "no CFI",
	[COVER_REFUSED]		= "no CFI that was accepted",
	[COVER_INEXPRESSIBLE]	= "CFI that cannot be expressed",
	[COVER_MALFORMED]	= "malformed CFI",
	[COVER_NOT_SAVED]	= "not in the table",
	[COVER_PADDING]		= "padding",
	[COVER_NOT_CODE]	= "not in the file's code",
};

static bool leads_anywhere(const struct uw_rule *rule)
{
	if (rule->kind != UW_RULE_STEP)
		return rule->kind < UW_RULE_STOP;
	return rule->cfa.op != UW_OP_UNKNOWN && rule->ra.op != UW_OP_UNKNOWN &&
	       rule->sp.op != UW_OP_UNKNOWN;
}

/* Return: @gap without the padding at either end. Code that cannot be read has none. */
static struct span trim_padding(const struct target *target, struct span gap)
{
	const struct code_segment *segment = code_map_find(&target->file.code, gap.start);
	/* The FDE of glibc's signal trampoline begins within the no-op before it. */
	u64 size = gap.end - gap.start + min_t(u64, segment->end - gap.end, MAX_INSTRUCTION_SIZE);
	struct span code = { .start = gap.end, .end = gap.end };
	struct buffer bytes = {};
	struct error ignored;
	size_t length;

	if (!elf_file_read(&target->file, segment->offset + (gap.start - segment->start), size,
			   &bytes, &ignored)) {
		buffer_free(&bytes);
		return gap;
	}

	for (size_t done = 0; done < gap.end - gap.start; done += length) {
		bool is_padding;

		length = machine_measure(target->machine, bytes.data + done, size - done,
					 &is_padding);
		if (!is_padding) {
			code.start = min(code.start, gap.start + done);
			code.end = min_t(u64, gap.start + done + length, gap.end);
		}
	}
	buffer_free(&bytes);
	return code;
}

/* Within a function that has a size, even a no-op may be run. */
static enum cover explain_gap(const struct target *target, u64 address, struct span *around)
{
	const struct span *function = spans_narrow(&target->symbols.functions, address, around);
	const struct symbol *symbol = function ? function->data : NULL;

	if (!spans_narrow(&target->symbols.regions, address, around))
		return COVER_NOT_CODE;

	if (!symbol || !symbol->size) {
		struct span code = trim_padding(target, *around);
		struct spans only = { { .data = &code, .size = sizeof(code) } };

		if (!spans_narrow(&only, address, around))
			return COVER_PADDING;
	}
	return target->own_fault || *target->converter_error.text ? COVER_REFUSED : COVER_NO_CFI;
}

static enum cover explain(const struct target *target, u64 address, const struct uw_rule *rule,
			  struct span *around)
{
	const struct span *function = spans_narrow(&target->functions, address, around);
	bool own = function && function->data == &target->sections[SECTION_OWN];
	const struct span *fde = spans_narrow(&target->fdes, address, around);
	bool is_go = spans_narrow(&target->go, address, around);

	if (rule && leads_anywhere(rule)) {
		if (rule->flags & UW_RULE_INFERRED)
			return COVER_INFERRED;
		if (!target->is_program)
			return COVER_SAVED;
		if (own || is_go)
			return own ? COVER_SFRAME : COVER_PCLNTAB;
		/* The converter's roots have no flag to say that they were inferred. */
		if (!fde)
			return COVER_INFERRED;
		return eh_frame_is_debug(&target->eh_frame, fde->data) ? COVER_DEBUG_FRAME :
									 COVER_EH_FRAME;
	}

	if (!target->is_program)
		return COVER_NOT_SAVED;
	if (spans_narrow(&target->malformed, address, around))
		return COVER_MALFORMED;
	if (own || fde || (is_go && rule))
		return COVER_INEXPRESSIBLE;
	return explain_gap(target, address, around);
}

struct stretch stretch_at(const struct target *target, u64 address)
{
	struct span around = { .end = UINT64_MAX };
	const struct span *row = spans_narrow(&target->rows, address, &around);
	const struct uw_rule *rule = row ? row->data : NULL;
	enum cover cover = explain(target, address, rule, &around);

	return (struct stretch){ around.start, around.end, cover, rule };
}
