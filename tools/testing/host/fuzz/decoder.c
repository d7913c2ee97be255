// SPDX-License-Identifier: GPL-2.0
/* Any bytes as SFrame: registered by the prctl, or as the two sections of a file. */
#include "reference.h"

#define AS_REGISTERED	0x1
/* Accept the section's own architecture, as unwindctl does. */
#define ANY_ABI		0x2

/* The input's header, as in seeds.py. The first section follows, and then the file's own. */
struct header {
	u64 address;		/* of the registered section, or of the file's own */
	u64 code_start;
	u64 code_size;
	u16 first_size;
	u8 flags;
} __packed;

enum { CONVERTED, OWN };

static bool deep;

static enum uw_fault try_sections(struct uw_section *sections, unsigned int nr,
				  struct uw_table_spec spec)
{
	struct uw_table *table;
	enum uw_fault fault = build_checked(sections, nr, spec, &table);

	if (!fault) {
		compare_with_sections(table, sections, nr);
		deep |= table->nr_rules > 2;
	}
	uw_table_free(table);
	return fault;
}

static void try_registered(const struct header *header, struct uw_section section)
{
	if (!header->code_start || !header->code_size || header->code_start >= USER_END ||
	    header->code_size > USER_END - header->code_start)
		return;

	section.address = header->address;
	try_sections(&section, 1, registered_spec(header->code_start, header->code_size));
}

static void try_file(const struct header *header, struct uw_section *sections)
{
	struct uw_table_spec spec = file_spec();
	enum uw_fault own, converted, both;
	u32 nr_converted;

	if (header->flags & ANY_ABI && sections[OWN].size > SFRAME_HDR_ABI)
		spec.abi = ((const u8 *)sections[OWN].data)[SFRAME_HDR_ABI];

	own = try_sections(&sections[OWN], 1, spec);
	converted = try_sections(&sections[CONVERTED], 1, spec);
	nr_converted = sections[CONVERTED].nr_used;
	if (own)
		return;

	/* Combining may add only TOO_BIG, as the module blames other faults on the converter. */
	both = try_sections(sections, 2, spec);
	assert(both == converted || both == UW_FAULT_TOO_BIG || converted == UW_FAULT_TOO_BIG);
	assert(both || converted || sections[CONVERTED].nr_used == nr_converted);
}

bool fuzz_one(struct input input)
{
	struct uw_section sections[2];
	struct input first, own;
	struct header header;

	if (!take(&input, &header, sizeof(header)))
		return false;

	first = take_copy(&input, header.first_size);
	own = take_copy(&input, input.size);
	sections[CONVERTED] = (struct uw_section){ first.data, first.size };
	sections[OWN] = (struct uw_section){ own.data, own.size, header.address, true };

	deep = false;
	if (header.flags & AS_REGISTERED)
		try_registered(&header, sections[CONVERTED]);
	else
		try_file(&header, sections);

	uw_free(first.data);
	uw_free(own.data);
	return deep;
}
