// SPDX-License-Identifier: GPL-2.0
/* The converter as the module runs it. */
#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "command.h"
#include "convert.h"
#include "sandbox.h"

/* Return: 0 unless @text is a usable uid. To setresuid(), -1 means "stay root". */
static uid_t parse_uid(const char *text)
{
	char *end;
	unsigned long long uid = strtoull(text, &end, 10);

	return isdigit((unsigned char)*text) && !*end && uid < (uid_t)-1 ? uid : 0;
}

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
	static const struct option options[] = {
		{ "uid", required_argument, NULL, 'u' },
		{}
	};
	struct error error;
	uid_t uid = 0;
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (option != 'u')
			return EXIT_USAGE;
		uid = parse_uid(optarg);
	}
	if (optind < argc)
		return refuse("the helper takes its file on standard input", EXIT_USAGE);
	if (!uid)
		return refuse("the helper needs --uid with a uid other than 0", EXIT_USAGE);

	if (!sandbox_enter(uid, &error) || !convert_standard_input(&error))
		return refuse(error.text, EXIT_FAILURE);
	return EXIT_SUCCESS;
}

const struct command helper_command = {
	.name = "helper",
	.summary = "convert in a sandbox; the module runs this",
	.help = "Usage: unwindctl helper --uid N <FILE >TABLE\n\n"
		"Started as root, become user and group N, enter a sandbox, and convert the\n"
		"ELF file on standard input to extended SFrame on standard output.\n",
	.run = run,
};
