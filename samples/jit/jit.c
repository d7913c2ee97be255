// SPDX-License-Identifier: GPL-2.0
/*
 * A JIT compiler for x86-64 whose code keeps no frame pointer, and which
 * describes that code to unwind_user with an SFrame section.
 *
 *	jit [-n] FORMULA...
 *
 * A formula is in reverse Polish notation, of digits, x, +, * and c, which
 * counts the Collatz steps from a number: "xcx1+c*". Each is compiled, run for
 * half a second over x = 1, 2, 3... and freed. -n leaves out the section.
 */
#include <err.h>
#include <linux/unwind_user_prctl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

/* No symbol of a formula takes more than 32 bytes of code or 4 rows. */
#define MAX_FORMULA	100
#define CODE_SIZE	4096
#define MAX_ROWS	512

#pragma pack(push, 1)

/* From @start on, the caller's stack pointer (the CFA) and its rbp are found like this. */
struct sframe_row {
	__u16 start;
	__u8 info;
	__s16 cfa_from_sp;
	__s16 rbp_from_cfa;		/* left out while rbp is still the caller's */
};

/* The CFA is based on the stack pointer, and @words offsets of two bytes follow. */
#define ROW_INFO(words)		(1 | (words) << 1 | 1 << 5)

/* SFrame version 3, with one function. */
struct sframe {
	struct {
		__u16 magic;
		__u8 version, flags, abi;
		__s8 fixed_fp_from_cfa, fixed_ra_from_cfa;
		__u8 extra_header_size;
		__u32 nr_functions, nr_rows, data_size;
		__u32 index_offset, data_offset;	/* from the end of the header */
	} header;
	struct {
		__s64 start;				/* from the start of the section */
		__u32 size, offset_in_data;
	} index;
	struct {
		__u16 nr_rows;
		__u8 log2_start_size, type, repeat_size;
	} attributes;
	__u8 rows[MAX_ROWS * sizeof(struct sframe_row)];
};

#pragma pack(pop)

struct compiler {
	__u8 *code;
	size_t code_size, rows_size;
	int words;			/* pushed since the return address */
	struct sframe sframe;
};

typedef unsigned long formula_fn(unsigned long x);

static void add_row(struct compiler *c)
{
	bool rbp_saved = c->words > 0;
	struct sframe_row row = {
		.start = c->code_size,
		.info = ROW_INFO(1 + rbp_saved),
		.cfa_from_sp = 8 + 8 * c->words,
		.rbp_from_cfa = -16,
	};
	size_t size = rbp_saved ? sizeof(row) : offsetof(struct sframe_row, rbp_from_cfa);

	memcpy(c->sframe.rows + c->rows_size, &row, size);
	c->rows_size += size;
	c->sframe.attributes.nr_rows++;
}

/* A sample can fall on any instruction, so each that moves the stack pointer gets a row. */
static void emit(struct compiler *c, const void *bytes, size_t size, int words_pushed)
{
	memcpy(c->code + c->code_size, bytes, size);
	c->code_size += size;
	c->words += words_pushed;
	if (words_pushed)
		add_row(c);
}

#define EMIT(c, string, words_pushed)	emit(c, string, sizeof(string) - 1, words_pushed)

static unsigned long collatz_steps(unsigned long n)
{
	unsigned long steps;

	for (steps = 0; n > 1; steps++)
		n = n % 2 ? 3 * n + 1 : n / 2;
	return steps;
}

static void compile_call(struct compiler *c, formula_fn *function)
{
	bool misaligned = c->words % 2;

	EMIT(c, "\x5f", -1);					/* pop %rdi */
	if (misaligned)
		EMIT(c, "\x57", 1);				/* push %rdi */
	EMIT(c, "\x48\xb8", 0);					/* movabs $function, %rax */
	emit(c, &function, sizeof(function), 0);
	EMIT(c, "\xff\xd0", 0);					/* call *%rax */
	if (misaligned)
		EMIT(c, "\x5f", -1);				/* pop %rdi */
	EMIT(c, "\x50", 1);					/* push %rax */
}

static void compile_symbol(struct compiler *c, char symbol)
{
	int operands = c->words - 1;

	if (symbol >= '0' && symbol <= '9') {
		emit(c, (__u8[]){ 0x6a, symbol - '0' }, 2, 1);	/* push $digit */
	} else if (symbol == 'x') {
		EMIT(c, "\x55", 1);				/* push %rbp */
	} else if (symbol == '+' && operands >= 2) {
		EMIT(c, "\x58", -1);				/* pop %rax */
		EMIT(c, "\x48\x01\x04\x24", 0);			/* add %rax, (%rsp) */
	} else if (symbol == '*' && operands >= 2) {
		EMIT(c, "\x58", -1);				/* pop %rax */
		EMIT(c, "\x48\x0f\xaf\x04\x24", 0);		/* imul (%rsp), %rax */
		EMIT(c, "\x48\x89\x04\x24", 0);			/* mov %rax, (%rsp) */
	} else if (symbol == 'c' && operands >= 1) {
		compile_call(c, collatz_steps);
	} else {
		errx(1, "'%c' is unknown, or lacks an operand", symbol);
	}
}

static void compile(struct compiler *c, const char *formula)
{
	if (strlen(formula) > MAX_FORMULA)
		errx(1, "a formula has at most %d symbols", MAX_FORMULA);

	add_row(c);
	EMIT(c, "\x55", 1);					/* push %rbp */
	EMIT(c, "\x48\x89\xfd", 0);				/* mov %rdi, %rbp */
	while (*formula)
		compile_symbol(c, *formula++);
	if (c->words != 2)
		errx(1, "a formula must leave one value");
	EMIT(c, "\x58", -1);					/* pop %rax */
	EMIT(c, "\x5d", -1);					/* pop %rbp */
	EMIT(c, "\xc3", 0);					/* ret */
}

/* Completes the section, and returns what registers it. */
static struct unwind_user_section describe(struct compiler *c)
{
	struct sframe *sframe = &c->sframe;

	sframe->header = (typeof(sframe->header)){
		.magic = 0xdee2,
		.version = 3,
		.flags = 1,		/* the index is sorted */
		.abi = 3,		/* x86-64 */
		.fixed_ra_from_cfa = -8,
		.nr_functions = 1,
		.nr_rows = sframe->attributes.nr_rows,
		.data_size = sizeof(sframe->attributes) + c->rows_size,
		.data_offset = sizeof(sframe->index),
	};
	sframe->index.start = (uintptr_t)c->code - (uintptr_t)sframe;
	sframe->index.size = c->code_size;
	sframe->attributes.log2_start_size = 1;

	return (struct unwind_user_section){
		.code_start = (uintptr_t)c->code,
		.code_size = c->code_size,
		.sframe_start = (uintptr_t)sframe,
		.sframe_size = offsetof(struct sframe, rows) + c->rows_size,
	};
}

static void __attribute__((noipa)) run(const char *name, formula_fn *formula)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 2;
	unsigned long x;

	for (x = 1; x % 4096 || clock() < end; x++)
		formula(x);
	printf("%s at 27 is %lu\n", name, formula(27));
}

static void __attribute__((noipa)) compile_and_run(const char *formula, bool with_section)
{
	struct unwind_user_section section;
	struct compiler c = {};

	c.code = mmap(NULL, CODE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (c.code == MAP_FAILED)
		err(1, "mmap");
	compile(&c, formula);
	if (mprotect(c.code, CODE_SIZE, PROT_READ | PROT_EXEC))
		err(1, "mprotect");

	/* A failure is not fatal: the code must also run where the module is not loaded. */
	section = describe(&c);
	if (with_section &&
	    prctl(PR_UNWIND_USER, PR_UNWIND_USER_ADD, &section, sizeof(section), 0)) {
		warn("stacks will be cut: PR_UNWIND_USER_ADD");
		with_section = false;
	}

	run(formula, (formula_fn *)c.code);

	/* Remove the section, or it would describe whatever is mapped at this address next. */
	if (with_section &&
	    prctl(PR_UNWIND_USER, PR_UNWIND_USER_REMOVE, &section, sizeof(section), 0))
		err(1, "PR_UNWIND_USER_REMOVE");
	munmap(c.code, CODE_SIZE);
}

int main(int argc, char **argv)
{
	bool with_section = argc < 2 || strcmp(argv[1], "-n");
	int i = with_section ? 1 : 2;

	if (i >= argc)
		errx(2, "usage: jit [-n] FORMULA...");
	for (; i < argc; i++)
		compile_and_run(argv[i], with_section);
	return 0;
}
