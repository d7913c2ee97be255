// SPDX-License-Identifier: GPL-2.0
/* The entry point of unwindctl: chooses the subcommand, and reports errors for all of them. */
#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>

#include <unwind_user/version.h>

#include "command.h"
#include "util/text.h"

static const struct command *const commands[] = {
	&status_command,
	&reset_command,
	&selftest_command,
	&load_command,
	&lookup_command,
	&check_command,
	&dump_command,
	&convert_command,
	&helper_command,
};

int report_failure(const char *what, const char *cause)
{
	/* Where both streams go to one place, the message follows the results before it. */
	fflush(stdout);
	fputs("unwindctl: ", stderr);
	print_text(stderr, what);
	fputs(": ", stderr);
	print_text(stderr, cause);
	fputc('\n', stderr);
	return EXIT_FAILURE;
}

int report_usage(const char *program, const char *problem)
{
	if (problem)
		fprintf(stderr, "%s: %s\n", program, problem);
	fprintf(stderr, "Try '%s --help'.\n", program);
	return EXIT_USAGE;
}

int report_no_module(void)
{
	return report_failure("the module is not loaded", "run 'sudo modprobe unwind_user'");
}

bool parse_pid(const char *text, pid_t *pid, char **end)
{
	unsigned long number = strtoul(text, end, 10);

	*pid = number;
	return isdigit((unsigned char)*text) && number && number <= INT_MAX;
}

static void print_help(FILE *stream)
{
	fputs("Usage: unwindctl COMMAND [ARGUMENT]...\n"
	      "       unwindctl --help | --version\n\nCommands:\n", stream);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(stream, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'unwindctl COMMAND --help' describes one.\n", stream);
}

static bool asks_for_help(const char *argument)
{
	return !strcmp(argument, "--help") || !strcmp(argument, "-h");
}

static int run_command(const struct command *command, int argc, char **argv)
{
	char program[32];

	for (int i = 1; i < argc && strcmp(argv[i], "--"); i++) {
		if (asks_for_help(argv[i])) {
			fputs(command->help, stdout);
			return EXIT_SUCCESS;
		}
	}
	snprintf(program, sizeof(program), "unwindctl %s", command->name);
	argv[0] = program;
	return command->run(argc, argv);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (asks_for_help(argv[1])) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("unwindctl " UNWIND_USER_VERSION);
		return EXIT_SUCCESS;
	}

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[1], commands[i]->name))
			return run_command(commands[i], argc - 1, argv + 1);
	}
	fprintf(stderr, "unwindctl: unknown %s '", argv[1][0] == '-' ? "option" : "command");
	print_text(stderr, argv[1]);
	fputs("'\n", stderr);
	return report_usage("unwindctl", NULL);
}

int main(int argc, char **argv)
{
	int status;

	/* The locale decides which characters of a path can be printed unescaped. */
	setlocale(LC_CTYPE, "");
	status = dispatch(argc, argv);

	if (fflush(stdout))
		return report_failure("standard output", strerror(errno));
	if (ferror(stdout))
		return report_failure("standard output", "write error");
	return status;
}
