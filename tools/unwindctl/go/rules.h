/* SPDX-License-Identifier: GPL-2.0 */
/* Turns Go's functions into rules. */
#ifndef _UNWINDCTL_GO_RULES_H
#define _UNWINDCTL_GO_RULES_H

#include "cfi/eh_frame.h"
#include "runtime.h"
#include "sframe/writer.h"

/* The functions of a pclntab that get rules from it, and how far they have been written. */
struct go_output {
	struct go_runtime runtime;
	size_t next;
};

void go_choose_functions(struct pclntab *table, const struct eh_frame *eh_frame);
void go_output_init(struct go_output *output, const struct pclntab *table,
		    const struct elf_file *file);
void go_output_function(struct go_output *output, struct sframe_writer *writer);

/* Return: the next function to write, or NULL. */
static inline const struct go_function *go_output_next(const struct go_output *output)
{
	const struct pclntab *table = output->runtime.table;

	return output->next < table->nr_functions ? &table->functions[output->next] : NULL;
}

#endif /* _UNWINDCTL_GO_RULES_H */
