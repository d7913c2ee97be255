/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the library's files share. All of them may run in a signal handler, so none
 * allocates, locks or waits.
 */
#ifndef _LIB_LIBRARY_H
#define _LIB_LIBRARY_H

#include <link.h>

#include <unwind_user/walk.h>

/* Everything else is hidden. */
#pragma GCC visibility push(default)
#include "unwind_user.h"
#pragma GCC visibility pop

#include "arch/arch.h"
#include "util/reader.h"

/* The cache's salt for the objects that came with the program, and so cannot go away. */
#define PERMANENT_SALT	0x5bd1e9955bd1e995ULL

/* The smallest of any architecture. */
#define MIN_PAGE_SIZE	4096UL
#define NR_KNOWN_PAGES	4

/* A walk of this process. */
struct own_walk {
	struct uw_walk walk;			/* what the walker sees */
	struct uw_rule rule;			/* the last that uw_find_code() gave */
	unsigned int nr_pages;			/* how many pages were found readable */
	unsigned long pages[NR_KNOWN_PAGES];	/* the last few of them */
};

static inline struct own_walk *own_walk_of(struct uw_walk *walk)
{
	return container_of(walk, struct own_walk, walk);
}

/* The loader's tables do not say how large a section is; what it has loaded is trusted. */
static inline struct reader reader_at(u64 address)
{
	return reader_of((const void *)address, U32_MAX, address, __BYTE_ORDER == __BIG_ENDIAN);
}

/* machine_*.c */
extern const struct arch *const own_arch;
unsigned long machine_user_end(void);
void machine_read_context(const ucontext_t *context, struct uw_regs *regs);

/* Defines unwind_user_backtrace() in assembly, since it has to see its caller's registers. */
#define ENTRY_STUB(body)						\
	asm(".pushsection .text\n"					\
	    ".balign 16\n"						\
	    ".globl unwind_user_backtrace\n"				\
	    ".type unwind_user_backtrace, %function\n"			\
	    "unwind_user_backtrace:\n"					\
	    ".cfi_startproc\n"						\
	    body							\
	    ".cfi_endproc\n"						\
	    ".size unwind_user_backtrace, . - unwind_user_backtrace\n"	\
	    ".popsection")

/* backtrace.c */
int backtrace_of_caller(void **buffer, int size, const struct uw_regs *regs);

/* fallback.c */
unsigned int continue_by_dwarf(const struct uw_walk *stuck, struct uw_regs *last);

/* object.c */
bool object_salt(const struct dl_find_object *object, u64 *salt);
const Elf64_Phdr *object_segment(const struct dl_find_object *object, u32 type,
				 const Elf64_Phdr *after);

/* eh_frame_rule.c and sframe_rule.c. Return: whether the object describes @address. */
bool eh_frame_rule(const struct dl_find_object *object, u64 address, struct uw_rule *rule);
bool sframe_rule(const struct dl_find_object *object, u64 address, struct uw_rule *rule);

#endif /* _LIB_LIBRARY_H */
