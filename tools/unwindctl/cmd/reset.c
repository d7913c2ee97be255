// SPDX-License-Identifier: GPL-2.0
/* Starts the counts of "unwindctl status" afresh. */
#include <fcntl.h>
#include <unistd.h>

#include "command.h"
#include "inspect/status.h"

#define RESET_FILE	STATUS_DIRECTORY "/reset"

static int run(int argc, char **argv)
{
	int fd, result = EXIT_SUCCESS;

	if (argc > 1)
		return report_usage(argv[0], "expected no arguments");

	fd = open(RESET_FILE, O_WRONLY);
	if (fd < 0 && errno == ENOENT)
		return report_no_module();
	if (fd < 0)
		return report_failure(RESET_FILE, errno == EACCES ? "only root may reset the counts" :
								   strerror(errno));
	if (write(fd, "1", 1) < 0)
		result = report_failure(RESET_FILE, strerror(errno));
	close(fd);
	return result;
}

const struct command reset_command = {
	.name = "reset",
	.summary = "set the counts that status shows to zero",
	.help = "Usage: unwindctl reset\n\n"
		"Forget the walks, faults and cut stacks so far, for the system and for each\n"
		"process. Tables stay loaded. It needs root.\n",
	.run = run,
};
