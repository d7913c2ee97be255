// SPDX-License-Identifier: GPL-2.0
/* Prints the status as text. Paths come last on their lines, quoted for a shell. */
#include "status.h"
#include "util/text.h"

#define USUAL_LINES	10

static void print_size(u64 bytes, int width)
{
	if (bytes < 1 << 20)
		printf("%*.1f KiB", width, bytes / 1024.0);
	else
		printf("%*.1f MiB", width, bytes / 1024.0 / 1024.0);
}

static void print_column(const char *text, int width)
{
	print_text(stdout, text);
	printf("%*s", max(width - (int)strlen(text), 0) + 2, "");
}

/* Never rounds to 0% or 100%: those are printed only when exact. */
static double percent(u64 part, u64 whole)
{
	double share = 100.0 * part / whole;

	return part && part != whole ? min(max(share, 0.01), 99.99) : share;
}

static void print_walks(const struct status *status)
{
	u64 walks = status_ended_walks(status);
	const struct counter *counter;

	if (status->pid)
		printf("Walks of process %d: ", status->pid);
	else
		fputs("Walks: ", stdout);
	if (walks)
		printf("%llu", walks);
	else
		fputs("none", stdout);
	if (!status->pid)
		printf(" since the %s", status_counter(status, "resets") ? "last reset" :
									   "module was loaded");
	putchar('\n');
	if (!walks)
		return;

	for_each_item(counter, &status->counters) {
		const char *name = counter_suffix(counter, END_PREFIX);

		if (!name)
			continue;
		printf("  %10llu  %6.2f%%  ", counter->value, percent(counter->value, walks));
		print_text(stdout, end_text(name));
		putchar('\n');
	}
}

static void print_faults(const struct status *status)
{
	const char *heading = "\nFaults:\n";
	const struct counter *counter;

	for_each_item(counter, &status->counters) {
		const char *name = counter_suffix(counter, FAULT_PREFIX);

		if (!name || !counter->value)
			continue;
		printf("%s  %10llu  ", heading, counter->value);
		print_text(stdout, fault_text(name));
		putchar('\n');
		heading = "";
	}
}

static void print_memory(const struct status *status)
{
	u64 sections = status_counter(status, "sections");

	printf("\nTables: %llu, in ", status_counter(status, "tables"));
	print_size(status_counter(status, "table_bytes"), 0);
	if (sections) {
		printf("; registered by prctl: %llu, in ", sections);
		print_size(status_counter(status, "section_bytes"), 0);
	}
	putchar('\n');
}

static void print_left_out(size_t nr)
{
	if (nr)
		printf("  and %zu more; --all lists them\n", nr);
}

static void print_cause(const char *text, const char *message)
{
	fputs("      ", stdout);
	print_text(stdout, text);
	fputs(*message ? ": " : "", stdout);
	print_text(stdout, message);
	putchar('\n');
}

static void print_converter(const struct converter_state *converter)
{
	if (converter->path && !*converter->path) {
		fputs("The converter is switched off: ", stdout);
		puts("only files with an .sframe section get tables.\n");
		return;
	}
	if (!converter->fault)
		return;

	fputs("The converter fails on every file, so stacks are cut whatever the program:\n"
	      "      ", stdout);
	print_shell_word(stdout, converter->path);
	putchar('\n');
	print_cause(fault_text(converter->fault), converter->message);
	puts("Install the unwindctl of the module's version there, or write its path to\n"
	     "/sys/module/unwind_user/parameters/converter. 'sudo unwindctl selftest' checks it.\n");
}

static bool has_trouble(const struct loaded_file *file)
{
	return file->file_fault || file->converter_fault || !strcmp(file->source, "none");
}

static void print_file(const struct loaded_file *file)
{
	fputs("  ", stdout);
	print_column(file->source, strlen("sframe+eh_frame"));
	printf("%8llu  ", file->rows);
	print_size(file->bytes, 6);
	fputs("  ", stdout);
	print_shell_word(stdout, file->path);
	putchar('\n');

	if (file->file_fault)
		print_cause(fault_text(file->file_fault), "");
	if (file->converter_fault)
		print_cause(fault_text(file->converter_fault), file->message);
	if (file->runtime)
		print_cause("runtime", file->runtime);
	if (has_trouble(file) && !file->file_fault && !file->converter_fault)
		print_cause("it has neither CFI nor an .sframe section", "");
}

/* Files with faults and runtimes get a @limit of their own, or they might never be listed. */
static void print_files(const struct status *status, size_t limit)
{
	size_t shown[2] = {}, left_out = 0;
	const struct loaded_file *file;

	if (status->files.size)
		printf("  %-15s  %8s  %10s  %s\n", "source", "rows", "memory", "file");
	for_each_item(file, &status->files) {
		if (shown[has_trouble(file) || file->runtime]++ < limit)
			print_file(file);
		else
			left_out++;
	}
	print_left_out(left_out);
}

static void print_cuts(const struct buffer *cuts, bool with_places, size_t limit)
{
	const struct cut *cut = cuts->data;
	size_t nr = cuts->size / sizeof(*cut), shown = min(nr, limit);

	for (size_t i = 0; i < shown; i++) {
		printf("  %10llu  ", cut[i].count);
		if (with_places)
			print_column(end_text(cut[i].reason), strlen("unreadable stack"));
		if (cut[i].path)
			print_shell_word(stdout, cut[i].path);
		else
			fputs("(code in no known file, such as a JIT's)", stdout);
		if (cut[i].path && with_places)
			printf("+0x%llx", cut[i].offset);
		putchar('\n');
	}
	print_left_out(nr - shown);
}

void status_print_text(const struct status *status, bool all)
{
	size_t limit = all ? SIZE_MAX : USUAL_LINES;

	print_converter(&status->converter);
	print_walks(status);
	print_faults(status);
	print_memory(status);
	if (status->needs_root) {
		puts("\nThe files, and the places that cut stacks, are shown only to root.");
		return;
	}

	print_files(status, limit);
	if (!status->cuts.size)
		return;

	puts("\nFiles that cut the most stacks:");
	print_cuts(&status->cut_files, false, limit);
	puts("\nPlaces that cut the most stacks, for 'unwindctl lookup':");
	print_cuts(&status->cuts, true, limit);
}
