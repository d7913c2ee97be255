// SPDX-License-Identifier: GPL-2.0
/* Turns Go's functions into rules: by the depth of SP, or as runtime.c says for special ones. */
#include "rules.h"

static bool begins_with(const char *name, const char *prefix)
{
	return !strncmp(name, prefix, strlen(prefix));
}

/* C calls these, and their frames are laid out for it. Inference follows them. */
static bool is_for_c(const struct go_function *function)
{
	return begins_with(function->name, "crosscall") ||
	       (begins_with(function->name, "_rt0_") &&
		memmem(function->name, strnlen(function->name, 64), "_lib", strlen("_lib")));
}

/* Drops the functions that are better known otherwise, so that no two sources overlap. */
void go_choose_functions(struct pclntab *table, const struct eh_frame *eh_frame)
{
	const struct eh_frame_fde *fdes = eh_frame->fdes;
	size_t kept = 0, next = 0, nr = eh_frame->nr_fdes;

	for (size_t i = 0; i < table->nr_functions; i++) {
		const struct go_function *function = &table->functions[i];

		while (next < nr && fdes[next].start + fdes[next].size <= function->start)
			next++;
		if ((next == nr || fdes[next].start >= function->start + function->size) &&
		    !is_for_c(function))
			table->functions[kept++] = *function;
	}
	table->nr_functions = kept;
}

/* main() is assembly that leads to rt0_go(); a program's own is main.main(). */
static bool is_root(const char *name)
{
	return !strcmp(name, "runtime.goexit") || !strcmp(name, "runtime.mstart") ||
	       !strcmp(name, "main") ||
	       !strcmp(name, "runtime.rt0_go") || begins_with(name, "_rt0_");
}

/* The signal handler makes it look as if the interrupted code had called these. */
static bool is_injected(const char *name)
{
	return !strcmp(name, "runtime.asyncPreempt") || !strcmp(name, "runtime.sigpanic") ||
	       !strcmp(name, "runtime.sigpanic0");
}

/* Where there is a link register, the handler has pushed the interrupted code's. */
static void make_injected(const struct arch *arch, struct uw_rule *rule)
{
	int pushed = max(arch->call_alignment, arch->word);

	rule->flags |= UW_RULE_INTERRUPTS;
	if (!arch_has_link_register(arch))
		return;

	rule->cfa.offset += pushed;
	if (rule->ra.base == UW_BASE_CFA)
		rule->ra.offset -= pushed;
	if (rule->fp.base == UW_BASE_CFA)
		rule->fp.offset -= pushed;
	go_say_where_link_is(arch, rule, -pushed);
}

static void add_ordinary(const struct go_runtime *runtime, const struct go_function *function,
			 struct sframe_writer *writer)
{
	const struct arch *arch = runtime->file->arch;
	struct go_row row = pclntab_before_rows(runtime->table, function);
	bool injected = is_injected(function->name), has_had_frame = false;
	/* It makes another goroutine the thread's, which has not called the scheduler. */
	bool loses_goroutine = !strcmp(function->name, "runtime.execute");

	while (pclntab_next_row(runtime->table, function, &row)) {
		struct uw_rule rule = go_rule_at_depth(arch, row.depth), first;

		if (injected && rule.kind == UW_RULE_STEP)
			make_injected(arch, &rule);
		if (loses_goroutine)
			rule.saved = 0;

		/* The instruction after the one that makes the frame may be what saves FP. */
		if (row.depth > 0 && !has_had_frame && rule.fp.op == UW_OP_LOAD) {
			first = rule;
			first.fp = UW_VALUE(arch->fp, 0);
			sframe_add_range(writer, row.start, row.start + 1, &first);
			row.start++;
			has_had_frame = true;
		}
		if (row.start < row.end)
			sframe_add_range(writer, row.start, row.end, &rule);
	}
}

static void add_special(const struct go_runtime *runtime, const struct go_function *function,
			struct sframe_writer *writer)
{
	static const struct uw_rule stop = { .kind = UW_RULE_STOP };
	struct go_scan scan;

	if (!go_scan_start(&scan, runtime, function)) {
		sframe_add_range(writer, function->start, function->start + function->size, &stop);
		return;
	}
	while (go_scan_next(&scan)) {
		struct uw_rule rule = go_scan_rule(&scan);

		sframe_add_range(writer, scan.address, scan.address + scan.instruction.size, &rule);
	}
}

void go_output_init(struct go_output *output, const struct pclntab *table,
		    const struct elf_file *file)
{
	output->next = 0;
	go_runtime_init(&output->runtime, table, file);
}

/* Writes go_output_next(). */
void go_output_function(struct go_output *output, struct sframe_writer *writer)
{
	static const struct uw_rule root = { .kind = UW_RULE_ROOT };
	const struct go_function *function = go_output_next(output);

	if (is_root(function->name))
		sframe_add_range(writer, function->start, function->start + function->size, &root);
	else if (go_is_special(function) && !is_injected(function->name))
		add_special(&output->runtime, function, writer);
	else
		add_ordinary(&output->runtime, function, writer);
	sframe_end_function(writer);
	output->next++;
}
