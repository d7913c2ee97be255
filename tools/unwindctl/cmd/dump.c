// SPDX-License-Identifier: GPL-2.0
/* unwindctl dump: prints all the rules that the module would use for a file. */
#include <getopt.h>

#include "command.h"
#include "inspect/cover.h"
#include "util/text.h"

static void print_summary(const struct target *target, const char *path)
{
	fputs("# ", stdout);
	print_text(stdout, path);
	printf(": %zu functions, %u rows, %zu bytes in the module\n",
	       spans_count(&target->functions), target->table->nr_rows, target->table->bytes);
	target_print_faults(target, stdout, "# ");
}

/* A row's source is printed only if it differs from the one in the function's heading. */
static void print_function(const struct target *target, const struct span *function)
{
	enum cover heading = stretch_at(target, function->start).cover;
	struct stretch stretch;

	printf("\n0x%llx-0x%llx", function->start, function->end);
	print_location(&target->symbols, function->start);
	printf(" (%s)\n", cover_names[heading]);

	for (u64 address = function->start; address < function->end; address = stretch.end) {
		stretch = stretch_at(target, address);
		printf("  0x%llx  ", address);
		print_rule(target->machine, stretch.rule);
		if (stretch.cover != heading)
			printf(" (%s)", cover_names[stretch.cover]);
		putchar('\n');
	}
}

static int run(int argc, char **argv)
{
	static const struct option no_options[1];
	struct target target;
	struct error error;

	if (getopt_long(argc, argv, "", no_options, NULL) != -1)
		return report_usage(argv[0], NULL);
	if (optind != argc - 1)
		return report_usage(argv[0], "expected one FILE");
	if (!target_open(&target, argv[optind], &error))
		return report_failure(argv[optind], error.text);

	print_summary(&target, argv[optind]);
	for (size_t i = 0; i < spans_count(&target.functions) && !ferror(stdout); i++)
		print_function(&target, &spans_begin(&target.functions)[i]);
	target_close(&target);
	return EXIT_SUCCESS;
}

const struct command dump_command = {
	.name = "dump",
	.summary = "print all the rules for a file",
	.help = "Usage: unwindctl dump FILE\n\n"
		"Print the rules that the module would use for an executable or a library, or\n"
		"those in a table that 'unwindctl convert' wrote. A rule holds from its ELF\n"
		"address to the next:\n\n"
		"  cfa=rsp+16 ra=[cfa-8]  the caller's registers; [X] is the word at address X,\n"
		"                         ? is unknown, and what is left out is unchanged\n"
		"  root                   the outermost frame\n"
		"  signal                 a signal trampoline\n"
		"  stop                   no rule is right, so the stack is cut\n",
	.run = run,
};
