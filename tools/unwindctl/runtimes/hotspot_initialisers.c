// SPDX-License-Identifier: GPL-2.0
/*
 * In most builds, HotSpot's macro for a field's offset is no constant expression. The table of
 * fields then has zeros in the file, and a static initialiser stores the offsets one by one.
 * This finds those stores. It runs no code.
 */
#include "arch/decode_arm64.h"
#include "hotspot_image.h"

#define MAX_INITIALISERS	4096
/* The one that is looked for has several hundred stores. */
#define MIN_SIZE		1024
#define MAX_SIZE		32768
#define MAX_SEARCHED		(2 << 20)

/* movq $value, distance(%rip) */
#define X86_STORE		"\x48\xc7\x05"
#define X86_STORE_SIZE		11

/* Where SP is taken to point, and how many words above it a compiler may spill to. */
#define STACK			BIT_ULL(63)
#define NR_SPILLS		128
#define UNKNOWN			0xdeadbeefdeadbeefULL

struct search {
	struct image *image;
	u64 start;
	u64 end;
	bool found;
	u64 regs[SP + 1];
	u64 spills[NR_SPILLS];
};

static void assign(struct search *search, u64 address, u64 value)
{
	u64 *slot = image_slot(search->image, address);

	if (!slot || address < search->start || address >= search->end)
		return;

	*slot = value;
	search->image->assigned[slot - search->image->words] = value != UNKNOWN;
	search->found = true;
}

static void scan_x86_64(struct search *search, const u8 *code, size_t size, u64 address)
{
	for (size_t at = 0; at + X86_STORE_SIZE <= size; at++) {
		const u8 *operands = code + at + strlen(X86_STORE);

		if (!memcmp(code + at, X86_STORE, strlen(X86_STORE)))
			assign(search, address + at + X86_STORE_SIZE + (s32)word_at(operands, 8, 0),
			       (s32)word_at(operands, 8, 1));
	}
}

static void transfer(struct search *search, bool is_load, unsigned int reg, u64 base, s64 offset)
{
	u64 value = reg == SP ? 0 : search->regs[reg], address = base + offset;
	u64 spill = (address - STACK) / sizeof(u64) + NR_SPILLS / 2;

	spill &= UINT64_MAX / sizeof(u64);
	if (is_load && reg != SP)
		search->regs[reg] = spill < NR_SPILLS ? search->spills[spill] : UNKNOWN;
	else if (!is_load && spill < NR_SPILLS)
		search->spills[spill] = value;
	else if (!is_load && base != UNKNOWN)
		assign(search, address, value);
}

static u64 plus(u64 base, u64 addend)
{
	return base == UNKNOWN ? UNKNOWN : base + addend;
}

/* Return: what the instruction leaves in the register of its first field. */
static u64 result_of(const struct search *search, u32 word, u64 address)
{
	u64 base = search->regs[word >> 5 & 31], wide = (word >> 5 & 0xffff);
	u64 constant = (word >> 10 & 0xfff) << (word & BIT(22) ? 12 : 0);
	u64 distance = sign_extend64((word >> 3 & ~3) | (word >> 29 & 3), 20);
	unsigned int source = word >> 16 & 31;

	if (IS(word, 0x9f000000, 0x90000000))			/* adrp */
		return (address & ~0xfffULL) + (distance << 12);
	if (IS(word, 0x9f000000, 0x10000000))			/* adr */
		return address + distance;
	if (IS(word, 0xbf800000, 0x91000000))			/* add, sub */
		return plus(base, word & BIT(30) ? -constant : constant);
	if (IS(word, 0x7f800000, 0x52800000))			/* movz */
		return wide << (word >> 21 & 3) * 16;
	if (IS(word, 0xffe0ffe0, 0xaa0003e0))			/* mov */
		return source == SP ? 0 : search->regs[source];
	return UNKNOWN;
}

/* The stores come before the first return, and the branches among them lead back. */
static void scan_arm64(struct search *search, const u8 *code, size_t size, u64 address)
{
	for (int i = 0; i < SP; i++)
		search->regs[i] = UNKNOWN;
	for (int i = 0; i < NR_SPILLS; i++)
		search->spills[i] = UNKNOWN;
	search->regs[SP] = STACK;

	for (size_t i = 0; i < size / INSTRUCTION_SIZE; i++, address += INSTRUCTION_SIZE) {
		u32 word = word_at(code, size, i), first = word & 31;
		u64 base = search->regs[word >> 5 & 31];
		bool is_load = word & BIT(22);

		if (IS(word, 0xfffff000, 0xd65f0000)) {				/* ret */
			break;
		} else if (IS(word, 0xfc000000, 0x94000000)) {			/* bl */
			for (int reg = 0; reg < 19; reg++)
				search->regs[reg] = UNKNOWN;
		} else if (IS(word, 0xff800000, 0xf9000000)) {			/* ldr, str */
			transfer(search, is_load, first, base, (word >> 10 & 0xfff) * 8);
		} else if (IS(word, 0xffa00c00, 0xf8000000)) {			/* ldur, stur */
			transfer(search, is_load, first, base, sign_extend64(word >> 12, 8));
		} else if (IS(word, 0xff800000, 0xa9000000)) {			/* ldp, stp */
			s64 offset = sign_extend64(word >> 15, 6) * 8;

			transfer(search, is_load, first, base, offset);
			transfer(search, is_load, word >> 10 & 31, base, offset + 8);
		} else if (first != SP &&
			   (IS(word, 0x1c000000, 0x10000000) || IS(word, 0x0e000000, 0x0a000000) ||
			    IS(word, 0x0e400000, 0x08400000))) {
			/* Arithmetic, and other loads */
			search->regs[first] = result_of(search, word, address);
		}
	}
}

static int compare_addresses(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

bool image_run_initialisers(struct image *image, u64 start, u64 end)
{
	size_t nr = min_t(size_t, image->nr_initialisers, MAX_INITIALISERS), searched = 0;
	struct search search = { .image = image, .start = start, .end = end };
	u64 functions[MAX_INITIALISERS];
	GElf_Phdr segment;
	u8 code[MAX_SIZE];

	for (size_t i = 0; i < nr; i++)
		functions[i] = image_word(image, image->initialisers + i * sizeof(u64));
	qsort(functions, nr, sizeof(*functions), compare_addresses);

	/* Each ends before the next begins. */
	for (size_t i = 0; i < nr && searched < MAX_SEARCHED && !search.found; i++) {
		u64 address = functions[i];
		size_t size = i + 1 < nr ? min_t(u64, functions[i + 1] - address, MAX_SIZE) :
					   MAX_SIZE;

		if (size < MIN_SIZE || !elf_file_load_segment(image->file, address, &segment))
			continue;
		size = min_t(u64, size, segment.p_filesz - (address - segment.p_vaddr));
		searched += size;
		if (!elf_file_read_at(image->file, address, size, code))
			continue;

		if (image->file->header.e_machine == EM_X86_64)
			scan_x86_64(&search, code, size, address);
		else
			scan_arm64(&search, code, size, address);
	}
	return search.found;
}
