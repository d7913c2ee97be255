// SPDX-License-Identifier: GPL-2.0
/* unwindctl helper: the sandboxed converter, which the module runs to make a table. */
#include <stdio.h>
#include <unistd.h>

#include "command.h"
#include "convert/convert.h"
#include "convert/sandbox.h"

static bool convert_standard_input(struct error *error)
{
	struct conversion result = {};
	struct elf_file file;
	bool ok;

	if (!elf_file_open(&file, STDIN_FILENO, error))
		return false;

	ok = convert(&file, true, &result, error);
	if (ok && !buffer_write(&result.section, STDOUT_FILENO))
		ok = fail(error, "cannot write the table: %s", strerror(errno));

	buffer_free(&result.section);
	elf_file_close(&file);
	return ok;
}

/* The module shows this line as the cause, so it has no prefix and no advice. */
static int refuse(const char *cause, int status)
{
	fprintf(stderr, "%s\n", cause);
	return status;
}

static int run(int argc, char **argv)
{
	struct error error;

	if (argc > 1 && !strncmp(argv[1], "--uid", strlen("--uid")))
		return refuse("the loaded module is older than unwindctl: reload it", EXIT_USAGE);
	if (argc > 1)
		return refuse("the helper takes its file on standard input", EXIT_USAGE);

	if (!sandbox_enter(&error) || !convert_standard_input(&error))
		return refuse(error.text, EXIT_FAILURE);
	return EXIT_SUCCESS;
}

const struct command helper_command = {
	.name = "helper",
	.summary = "convert in a sandbox; the module runs this",
	.help = "Usage: unwindctl helper <FILE >TABLE\n\n"
		"Enter a sandbox, and convert the ELF file on standard input to extended SFrame\n"
		"on standard output. It refuses to run as root.\n",
	.run = run,
};
