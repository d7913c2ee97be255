// SPDX-License-Identifier: GPL-2.0
/* unwindctl reset: sets the counts that "unwindctl status" shows to zero. */
#include "command.h"
#include "inspect/status.h"
#include "inspect/text_file.h"

#define RESET_FILE	STATUS_DIRECTORY "/reset"

static int run(int argc, char **argv)
{
	int cause;

	if (argc > 1)
		return report_usage(argv[0], "expected no arguments");

	cause = text_file_write(STATUS_DIRECTORY, "reset", "1");
	if (!cause)
		return EXIT_SUCCESS;
	if (cause == ENOENT)
		return report_no_module();
	return report_failure(RESET_FILE, cause == EACCES ? "only root may reset the counts" :
							    strerror(cause));
}

const struct command reset_command = {
	.name = "reset",
	.summary = "set the counts that status shows to zero",
	.help = "Usage: unwindctl reset\n\n"
		"Forget the walks, faults and cut stacks so far, for the system and for each\n"
		"process. Tables stay loaded. It needs root.\n",
	.run = run,
};
