// SPDX-License-Identifier: GPL-2.0
/* Keeps the gaps, which are the code that no table describes, and what is known of each byte. */
#include "cfi/code_ranges.h"
#include "gaps.h"

/* The cells of this much code fill most of the helper's address space. */
#define MAX_BYTES		(96 << 20)
/* Real code takes one or two. The limit keeps the time linear in the code. */
#define STEPS_PER_BYTE		12
/* A multiple of any instruction's alignment */
#define ZERO_STRIDE		8
#define MAX_ZEROS		512
#define FUNCTION_ALIGNMENT	16
/* Enough for a PLT. A longer program is run only as far as its first row. */
#define MAX_CONSULTED_CFI	64

static void add_gap(struct buffer *list, u64 start, u64 end, bool after_function)
{
	u64 size = end - start;
	struct gap gap = {
		.start = start,
		.end = end,
		.only_aligns = after_function && size < FUNCTION_ALIGNMENT && size < (end & -end),
	};

	if (start < end)
		buffer_append(list, &gap, sizeof(gap));
}

/* The entry point begins a gap, so that it is read however much comes before it. */
static void add_gaps(struct buffer *list, u64 start, u64 end, u64 entry, bool after_function)
{
	if (entry > start && entry < end) {
		add_gap(list, start, entry, after_function);
		add_gap(list, entry, end, false);
	} else {
		add_gap(list, start, end, after_function);
	}
}

/* Appends the parts of @code that are in none of @covered. */
static void subtract(struct buffer *list, const struct buffer *code, const struct buffer *covered,
		     u64 entry)
{
	const struct range *hole = covered->data, *ranges = code->data;
	size_t nr_holes = covered->size / sizeof(*hole);

	for (size_t i = 0; i < code->size / sizeof(*ranges); i++) {
		u64 start = ranges[i].start, end = ranges[i].end;

		for (; nr_holes && hole->start < end; hole++, nr_holes--) {
			add_gaps(list, start, hole->start, entry, start != ranges[i].start);
			start = max(start, hole->end);
			if (start > end)
				break;
		}
		add_gaps(list, start, end, entry, false);
	}
}

/* @covered has ascending ranges. Return: false if memory ran out. Free @gaps either way. */
bool gaps_init(struct gaps *gaps, const struct elf_file *file, const struct eh_frame *eh_frame,
	       const struct buffer *covered)
{
	struct buffer code = {}, list = {};
	bool ok;

	list_code(file, &code);
	subtract(&list, &code, covered, file->header.e_entry);
	*gaps = (struct gaps){
		.file = file,
		.eh_frame = eh_frame,
		.list = list.data,
		.nr = list.size / sizeof(struct gap),
		.bytes_left = MAX_BYTES,
		.rules = calloc(1, sizeof(*gaps->rules)),
	};
	ok = gaps->rules && !code.failed && !covered->failed && !list.failed;
	buffer_free(&code);
	if (!ok)
		return false;

	for (size_t i = 0; i < gaps->nr; i++)
		gaps->steps_left += gaps->list[i].end - gaps->list[i].start;
	gaps->steps_left = min_t(u64, gaps->steps_left, MAX_BYTES) * STEPS_PER_BYTE;

	rule_set_init(gaps->rules);
	rule_set_add(gaps->rules, &(struct uw_rule){ .kind = UW_RULE_NONE });
	rule_set_add(gaps->rules, &(struct uw_rule){ .kind = UW_RULE_STOP });
	rule_set_add(gaps->rules, &(struct uw_rule){ .kind = UW_RULE_ROOT });
	rule_set_add(gaps->rules, &(struct uw_rule){ .kind = UW_RULE_CLOBBERED });
	return true;
}

void gaps_free(struct gaps *gaps)
{
	for (size_t i = 0; i < gaps->nr; i++)
		free(gaps->list[i].cells);
	free(gaps->list);
	free(gaps->rules);
}

static bool holds(const struct gap *gap, u64 address)
{
	return address - gap->start < gap->end - gap->start;
}

/* Return: the gap that holds @address, or NULL. */
struct gap *gaps_find(struct gaps *gaps, u64 address)
{
	struct gap *gap = gaps->list;

	if (gaps->last_found && holds(gaps->last_found, address))
		return gaps->last_found;

	/* Symbols come in no order, so the branches of bsearch() would be mispredicted. */
	for (size_t nr = gaps->nr; nr > 1; nr -= nr / 2) {
		__builtin_prefetch(&gap[nr / 4]);
		__builtin_prefetch(&gap[nr / 2 + nr / 4]);
		gap += gap[nr / 2].start <= address ? nr / 2 : 0;
	}
	if (!gaps->nr || !holds(gap, address))
		return NULL;
	gaps->last_found = gap;
	return gap;
}

static u8 *bytes_of(const struct gap *gap)
{
	return (u8 *)(gap->cells + gap->nr_cells);
}

static void load(struct gaps *gaps, struct gap *gap)
{
	size_t size = min_t(u64, gap->end - gap->start, gaps->bytes_left);

	if (!size)
		return;
	gaps->bytes_left -= size;
	gap->cells = calloc(size, sizeof(struct cell) + 1);
	if (!gap->cells) {
		gaps->out_of_memory = true;
		return;
	}
	gap->nr_cells = size;
	if (!elf_file_read_code(gaps->file, gap->start, size, bytes_of(gap)))
		gap->nr_cells = 0;
}

/* Return: the cell for @address, or NULL if that is in no gap or too much has been read. */
struct cell *gaps_cell(struct gaps *gaps, u64 address)
{
	struct gap *gap = gaps_find(gaps, address);

	if (!gap)
		return NULL;
	if (!gap->cells)
		load(gaps, gap);
	return address - gap->start < gap->nr_cells ? &gap->cells[address - gap->start] : NULL;
}

/* Return: the code from @address to the end of what is read of its gap, or NULL. */
const u8 *gaps_code(struct gaps *gaps, u64 address, size_t *size)
{
	const struct gap *gap;

	if (!gaps_cell(gaps, address))
		return NULL;
	gap = gaps_find(gaps, address);
	*size = gap->nr_cells - (address - gap->start);
	return bytes_of(gap) + (address - gap->start);
}

/* After success, the instruction's cells are consecutive. */
bool gaps_decode(struct gaps *gaps, u64 address, struct instruction *instruction)
{
	size_t size;
	const u8 *code = gaps_code(gaps, address, &size);

	return code && gaps_spend_step(gaps) &&
	       gaps->file->arch->decode(code, size, address, instruction);
}

/* For bytes that are no instruction. Return: where the search for code goes on. */
u64 gaps_resync(struct gaps *gaps, u64 address)
{
	u64 next = (address | (FUNCTION_ALIGNMENT - 1)) + 1;

	gaps_set_reason(gaps, address, next, UNCOVERED_UNDECODABLE);
	return max(next, address + 1);
}

/* Return: how many zeros may be passed over, if the last few are left to the decoder. */
static size_t count_zeros(const u8 *code, size_t size)
{
	static const u8 zeros[ZERO_STRIDE];
	size_t nr = 0;

	size = min_t(size_t, size, MAX_ZEROS + ZERO_STRIDE);
	while (size - nr >= ZERO_STRIDE && !memcmp(code + nr, zeros, ZERO_STRIDE))
		nr += ZERO_STRIDE;
	return nr ? nr - ZERO_STRIDE : 0;
}

/* A JIT's heap is mostly zeros, which are padding everywhere. They need no decoder. */
static u64 skip_zeros(struct gaps *gaps, u64 address)
{
	static const struct cell blank[MAX_ZEROS], padding[MAX_ZEROS] = {
		[0 ... MAX_ZEROS - 1].reason = UNCOVERED_PADDING,
	};
	const u8 *code;
	size_t size;

	while ((code = gaps_code(gaps, address, &size))) {
		struct cell *cells = gaps_cell(gaps, address);
		size_t nr = count_zeros(code, size);

		if (!nr || gaps->steps_left < nr / ZERO_STRIDE)
			break;
		gaps->steps_left -= nr / ZERO_STRIDE;

		size = nr * sizeof(*cells);
		if (memcmp(cells, blank, size) && memcmp(cells, padding, size))
			break;
		memcpy(cells, padding, size);
		address += nr;
	}
	return address;
}

/* Return: the first address from @address on that is not padding, or that something claims. */
u64 gaps_skip_padding(struct gaps *gaps, u64 address)
{
	struct instruction instruction;
	const struct cell *cell;

	while ((cell = gaps_cell(gaps, address)) && !cell->rule && !cell->evidence &&
	       gaps_decode(gaps, address, &instruction) && instruction.padding) {
		gaps_set_reason(gaps, address, address + instruction.padding, UNCOVERED_PADDING);
		address = skip_zeros(gaps, address + instruction.padding);
	}
	return address;
}

/* Compares loosely, since two correct rules may differ: a register can be saved and unchanged. */
static bool contradict(const struct uw_rule *one, const struct uw_rule *other)
{
	return one->kind != other->kind || memcmp(&one->cfa, &other->cfa, sizeof(one->cfa)) ||
	       (one->fp.op == other->fp.op && one->fp.offset != other->fp.offset);
}

/* Code that several functions share keeps its first rule, unless another contradicts it. */
void gaps_set_rule(struct gaps *gaps, u64 start, u64 end, const struct uw_rule *rule)
{
	int number = rule_set_add(gaps->rules, rule);
	struct cell *cell;

	for (; start < end && (cell = gaps_cell(gaps, start)); start++) {
		if (number < 0 || (cell->rule && contradict(&gaps->rules->rules[cell->rule], rule)))
			cell->rule = CELL_AMBIGUOUS;
		else if (!cell->rule)
			cell->rule = number;
	}
}

/* @number is as rule_set_add() returns it. */
void gaps_override_rule(struct gaps *gaps, u64 start, u64 end, int number)
{
	struct cell *cell;

	for (; start < end && (cell = gaps_cell(gaps, start)); start++)
		cell->rule = number < 0 ? CELL_AMBIGUOUS : number;
}

void gaps_set_reason(struct gaps *gaps, u64 start, u64 end, enum uncovered_reason reason)
{
	struct cell *cell;

	for (; start < end && (cell = gaps_cell(gaps, start)); start++)
		cell->reason = reason;
}

static struct uw_rule rule_from_cfi(const struct eh_frame *eh_frame, u64 address)
{
	const struct eh_frame_fde *fde = eh_frame_find(eh_frame, address);
	struct eh_frame_fde head;
	struct cfi_run run;
	struct cfi_row row;

	if (!fde || (fde->program_size > MAX_CONSULTED_CFI && address != fde->start))
		return (struct uw_rule){};
	head = *fde;
	head.program_size = min_t(u32, head.program_size, MAX_CONSULTED_CFI);
	eh_frame_start(eh_frame, &head, &run);
	while (cfi_next_row(&run, &row) && address >= row.end)
		;
	return row.rule;
}

/* Return: what CFI or inference says of @address so far, which may be %UW_RULE_NONE. */
struct uw_rule gaps_known_rule(struct gaps *gaps, u64 address)
{
	const struct cell *cell = gaps_cell(gaps, address);

	if (!cell)
		return rule_from_cfi(gaps->eh_frame, address);
	if (cell->evidence == EVIDENCE_CALL)
		return arch_entry_rule(gaps->file->arch);
	return gaps->rules->rules[cell->rule];
}
