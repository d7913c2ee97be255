/* SPDX-License-Identifier: GPL-2.0 */
/* A subcommand. Each has a file of its own and a line in main.c. */
#ifndef _UNWINDCTL_CMD_COMMAND_H
#define _UNWINDCTL_CMD_COMMAND_H

#include <sys/types.h>

#include <unwind_user/port.h>

#include "elf/elf_file.h"

#define EXIT_USAGE	2
/* The command worked, and found code without a rule. */
#define EXIT_NO_RULE	3

struct command {
	const char *name;
	const char *summary;
	const char *help;
	/* @argv[0] is "unwindctl NAME", which getopt puts in its messages. */
	int (*run)(int argc, char **argv);
};

extern const struct command status_command;
extern const struct command reset_command;
extern const struct command selftest_command;
extern const struct command load_command;
extern const struct command lookup_command;
extern const struct command check_command;
extern const struct command dump_command;
extern const struct command convert_command;
extern const struct command helper_command;

/* Each prints to stderr and returns the exit status. @problem is NULL if getopt has said it. */
int report_failure(const char *what, const char *cause);
int report_usage(const char *program, const char *problem);
int report_no_module(void);

/* Reads the process ID that @text begins with. @end gets what follows it. */
bool parse_pid(const char *text, pid_t *pid, char **end);

/* Combines two exit statuses: failure outranks %EXIT_NO_RULE, which outranks success. */
static inline int worse_status(int a, int b)
{
	return a == EXIT_FAILURE || !b ? a : b;
}

/* libraries.c */
bool find_libraries(const struct elf_file *file, const char *path, struct buffer *paths,
		    struct error *error);

#endif /* _UNWINDCTL_CMD_COMMAND_H */
