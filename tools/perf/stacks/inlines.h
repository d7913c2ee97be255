/* SPDX-License-Identifier: GPL-2.0 */
/* Inlined functions and source lines, from DWARF. */
#ifndef __PERF_STACKS_INLINES_H
#define __PERF_STACKS_INLINES_H

#include <elfutils/libdwfl.h>
#include <linux/types.h>

#define MAX_SCOPES	256

/* A function that is active at an address, and the line at which it stands. */
struct scope {
	const char *symbol;
	const char *source;
	int line;
};

struct inlines;

/* Return: %NULL if the module has no DWARF. */
struct inlines *inlines__read(Dwfl_Module *module);
void inlines__delete(struct inlines *inlines);
/* Return: how many of the %MAX_SCOPES @scopes were filled, outermost first. */
int inlines__find(struct inlines *inlines, u64 address, struct scope *scopes);

#endif /* __PERF_STACKS_INLINES_H */
