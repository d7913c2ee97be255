// SPDX-License-Identifier: GPL-2.0
/* Any bytes as a file for "unwindctl helper". It must name a cause, or write a good table. */
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "convert/convert.h"
#include "large_blocks.h"
#include "runtimes/runtimes.h"
#include "tables.h"

/* The converter salts a hash with this. It is constant here, so that runs are repeatable. */
ssize_t getrandom(void *buffer, size_t size, unsigned int flags)
{
	memset(buffer, 0x5a, size);
	return size;
}

static int file_of(struct input input)
{
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("input", 0);
	assert(pwrite(fd, input.data, input.size, 0) == (ssize_t)input.size);
	assert(!ftruncate(fd, input.size));
	return fd;
}

static void check_functions(const struct uw_section *section, const struct elf_file *file,
			    const struct sframe_counts *counts, bool extended)
{
	struct uw_sframe_function function;
	struct uw_sframe sframe;
	u64 end = 0;

	assert(!uw_sframe_open(&sframe, section->data, section->size, 0));
	assert(sframe.size == section->size);
	assert(sframe.nr_functions == counts->functions && sframe.nr_rows == counts->rows);
	for (u32 i = 0; i < sframe.nr_functions; i++) {
		assert(!uw_sframe_function(&sframe, i, &function));
		assert(function.size && function.start >= end);
		end = function.start + function.size;
		assert(code_map_find(&file->code, function.start));
		assert(code_map_find(&file->code, end - 1));
		assert(extended || function.type != SFRAME_FDE_EXTENDED);
	}
}

/* The converter searches these by bisection, and reads code by them. */
static void check_segments(const struct elf_file *file)
{
	const struct code_segment *segments = file->code.segments;

	for (size_t i = 0; i < file->code.nr; i++) {
		assert(segments[i].start < segments[i].end);
		assert(!i || segments[i].start >= segments[i - 1].end);
		assert(segments[i].offset <= file->size &&
		       segments[i].end - segments[i].start <= file->size - segments[i].offset);
	}
}

static bool spans_too_much(const struct code_map *code)
{
	return code->nr &&
	       code->segments[code->nr - 1].end - code->segments[0].start > UW_TABLE_MAX_SPAN;
}

static void check_output(const struct conversion *result, const struct elf_file *file,
			 bool extended)
{
	struct uw_section section = { result->section.data, result->section.size };
	struct uw_table_spec spec = file_spec();
	struct uw_table *table;
	enum uw_fault fault;

	check_functions(&section, file, &result->counts, extended);
	spec.abi = file->arch->abi;
	fault = build_checked(&section, 1, spec, &table);
	assert(!fault || (fault == UW_FAULT_TOO_BIG && spans_too_much(&file->code)));
	uw_table_free(table);
}

static void try_description(const struct elf_file *file)
{
	struct uw_runtime runtime;

	if (describe_runtime(file, &runtime))
		assert(runtime.kind < UW_NR_RUNTIMES && *runtime.about &&
		       !runtime.about[UW_ABOUT_SIZE - 1]);
}

/* Return: the number of rows. */
static size_t try_conversion(int fd, bool extended)
{
	struct conversion result = {};
	struct error error = {};
	struct elf_file file;
	bool ok;

	ok = elf_file_open(&file, fd, &error);
	if (ok) {
		check_segments(&file);
		/* Callers decode until that fails, so it must at the end of their buffers. */
		assert(!file.arch->decode(NULL, 0, 0, &(struct instruction){}));
		ok = convert(&file, extended, &result, &error);
		if (ok)
			check_output(&result, &file, extended);
		if (ok && extended)
			try_description(&file);
		buffer_free(&result.section);
		elf_file_close(&file);
	}
	assert(!nr_large_blocks);
	/* The module shows the cause as one line. */
	assert(ok || (error.text[0] && !strchr(error.text, '\n')));
	return result.counts.rows;
}

bool fuzz_one(struct input input)
{
	int fd = file_of(input);

	/* The standard format shares most code with the extended one, so try it half the time. */
	if (input.size % 2)
		try_conversion(fd, false);
	return try_conversion(fd, true) > 2;
}
