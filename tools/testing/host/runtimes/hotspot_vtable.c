// SPDX-License-Identifier: GPL-2.0
/*
 * A made-up JVM for x86-64, in which one vtable stub is passed twice:
 *
 *	call_stub -> first -> stub -> framed -> second -> stub -> last
 *
 * Only framed() sets the frame pointer. So at the second pass, that points at a record which comes
 * from a call to the stub, and yet is not the stub's.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "hotspot_mock.c"

#define SEGMENT_SHIFT	8

#define PUSH_FP		"\x55"
#define SET_FP		"\x48\x89\xe5"
#define LEAVE		"\x5d\xc3"
#define CALL		"\xe8"
#define JUMP_BY_AX	"\xff\x20"
#define SET_AX_TO_DI	"\x48\x89\xf8"
#define SET_AX_TO_SI	"\x48\x89\xf0"

enum { CALL_STUB, VTABLE_STUB, FIRST, FRAMED, SECOND, LAST, NR_BLOBS };

/* One segment each */
static struct piece {
	struct block block;
	struct blob blob;
	unsigned char code[32];
	struct pc_desc pcs[3];
} __attribute__((__aligned__(1 << SEGMENT_SHIFT))) *cache;

#define IN_BLOB(member)	(offsetof(struct piece, member) - offsetof(struct piece, blob))

/* The code ends with a call to @callee, unless that is 0, and then with a return. */
static unsigned char *add_blob(int index, const char *name, const char *code, int callee)
{
	struct piece *piece = &cache[index];
	unsigned char *end = (unsigned char *)stpcpy((char *)piece->code, code);

	piece->block.header.used = 1;
	piece->blob = (struct blob){ name, .code = piece->code, .end = IN_BLOB(pcs) };
	if (callee) {
		*end = *CALL;
		end += 1 + sizeof(int32_t);
		memcpy(end - sizeof(int32_t), &(int32_t){ cache[callee].code - end },
		       sizeof(int32_t));
	}
	memcpy(end, LEAVE, strlen(LEAVE));
	return end;
}

static void add_method(int index, const char *name, const char *code, int callee)
{
	static struct symbol class = { 1, 4, "Mock" }, names[NR_BLOBS];
	static struct method methods[NR_BLOBS];
	struct method *method = &methods[index];
	struct piece *piece = &cache[index];
	int after_call = add_blob(index, "nmethod", code, callee) - piece->code;

	names[index].length = stpcpy(names[index].body, name) - names[index].body;
	*method = (struct method){ method, method, method, &class, .constants = { &names[index] } };
	piece->pcs[0].pc = -1;
	piece->pcs[1].pc = after_call;
	piece->pcs[2].pc = INT32_MAX;

	piece->blob.method = method;
	piece->blob.header_size = sizeof(struct blob);
	piece->blob.frame_complete = strlen(PUSH_FP);
	piece->blob.frame_size = 2;
	piece->blob.compile_id = index;
	piece->blob.stubs = IN_BLOB(pcs);
	piece->blob.pcs = IN_BLOB(pcs);
	piece->blob.pcs_end = IN_BLOB(pcs) + sizeof(piece->pcs);
}

int main(void)
{
	static char segmap[NR_BLOBS];
	static struct heap heap, *all_heaps[] = { &heap };
	static struct array array = { 1, all_heaps };
	void *first_vtable, *second_vtable;

	cache = mmap(NULL, NR_BLOBS * sizeof(*cache), PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (cache == MAP_FAILED)
		return 1;

	low_bound = cache;
	high_bound = cache + NR_BLOBS;
	heap = (struct heap){ { low_bound, high_bound }, { segmap }, SEGMENT_SHIFT };
	heaps = &array;

	call_stub_return = add_blob(CALL_STUB, "call_stub", PUSH_FP SET_FP, FIRST);
	add_blob(VTABLE_STUB, "vtable", JUMP_BY_AX, 0);
	add_method(FIRST, "first", PUSH_FP SET_AX_TO_DI, VTABLE_STUB);
	add_method(FRAMED, "framed", PUSH_FP SET_FP, SECOND);
	add_method(SECOND, "second", PUSH_FP SET_AX_TO_SI, VTABLE_STUB);
	add_method(LAST, "last", PUSH_FP, 0);
	first_vtable = cache[FRAMED].code;
	second_vtable = cache[LAST].code;

	puts("ready");
	fflush(stdout);
	for (;;)
		((void (*)(void **, void **))cache[CALL_STUB].code)(&first_vtable, &second_vtable);
}
