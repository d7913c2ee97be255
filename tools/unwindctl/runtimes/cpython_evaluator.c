// SPDX-License-Identifier: GPL-2.0
/*
 * Finds all of _PyEval_EvalFrameDefault(). Compilers move its rare paths far away, and a stripped
 * file has no symbol for them. But they have their own FDE, and are jumped to with a frame in use.
 */
#include "cfi/eh_frame.h"
#include "cpython.h"

/* The loop has some 50 KiB. Less than this is only the way into handlers that call each other. */
#define MIN_LOOP_SIZE	(8 << 10)
#define MAX_LOOP_SIZE	(1024 << 10)
/* Each means running an FDE's program. */
#define MAX_CANDIDATES	256

struct search {
	const struct elf_file *file;
	struct eh_frame eh_frame;
	struct uw_py_range *parts;
	unsigned int nr_parts;
	unsigned int nr_candidates;
	struct cfi_run run;
};

static bool is_known(const struct search *search, u64 address)
{
	for (unsigned int i = 0; i < search->nr_parts; i++) {
		if (address - search->parts[i].start < search->parts[i].size)
			return true;
	}
	return false;
}

/* Otherwise a jump there is a tail call. */
static bool has_frame_at(struct search *search, const struct eh_frame_fde *fde, u64 address)
{
	struct cfi_row row;

	eh_frame_start(&search->eh_frame, fde, &search->run);
	while (cfi_next_row(&search->run, &row)) {
		if (address < row.end)
			return row.rule.kind == UW_RULE_STEP &&
			       !arch_is_empty_frame(search->file->arch, &row.rule);
	}
	return false;
}

static bool follow_jump(struct search *search, u64 target)
{
	const struct eh_frame_fde *fde;

	fde = is_known(search, target) ? NULL : eh_frame_find(&search->eh_frame, target);
	if (!fde)
		return true;
	if (++search->nr_candidates > MAX_CANDIDATES)
		return false;
	if (!has_frame_at(search, fde, target))
		return true;
	if (search->nr_parts == UW_PY_NR_EVALUATORS)
		return false;

	search->parts[search->nr_parts++] = (struct uw_py_range){ fde->start, fde->size };
	return true;
}

static bool follow_jumps(struct search *search, struct uw_py_range part)
{
	u8 *code = part.size <= MAX_LOOP_SIZE ? malloc(part.size) : NULL;
	bool ok = code && elf_file_read_code(search->file, part.start, part.size, code);
	const struct arch *arch = search->file->arch;

	for (u64 at = 0; ok && at < part.size;) {
		struct instruction instruction = {};

		if (!arch->decode(code + at, part.size - at, part.start + at, &instruction)) {
			at += arch == &arch_arm64 ? sizeof(u32) : 1;
			continue;
		}
		if (instruction.control == CONTROL_BRANCH || instruction.control == CONTROL_JUMP)
			ok = follow_jump(search, instruction.target);
		at += instruction.size;
	}
	free(code);
	return ok;
}

bool cpython_find_evaluators(const struct elf_file *file, const GElf_Sym *function,
			     struct uw_cpython *py)
{
	const struct code_segment *segment = code_map_find(&file->code, function->st_value);
	struct buffer bytes = {};
	struct search *search;
	struct error ignored;
	bool ok;

	if (!segment || !function->st_size)
		return false;

	/* So small a function may have been inlined. The entry frames tell where, by themselves. */
	if (py->link == UW_PY_LINK_ENTRY && function->st_size < MIN_LOOP_SIZE) {
		py->evaluators[0] = (struct uw_py_range){ segment->start,
							  segment->end - segment->start };
		return true;
	}

	search = calloc(1, sizeof(*search));
	if (!search)
		return false;

	search->file = file;
	search->parts = py->evaluators;
	search->parts[search->nr_parts++] = (struct uw_py_range){ function->st_value,
								  function->st_size };
	ok = eh_frame_load(file, &bytes, &search->eh_frame, &ignored) &&
	     eh_frame_index(&search->eh_frame, &file->code, &ignored);
	for (unsigned int i = 0; ok && i < search->nr_parts; i++)
		ok = follow_jumps(search, search->parts[i]);

	eh_frame_free(&search->eh_frame);
	buffer_free(&bytes);
	free(search);
	return ok;
}
