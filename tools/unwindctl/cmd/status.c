// SPDX-License-Identifier: GPL-2.0
/* unwindctl status: shows what the module has done, and where it has cut stacks. */
#include <getopt.h>
#include <stdio.h>
#include <unistd.h>

#include "command.h"
#include "inspect/status.h"

struct request {
	const char *directory;
	const char *process;
	pid_t pid;
	bool json;
	bool all;
};

static int report_not_loaded(const struct request *request)
{
	if (request->json)
		puts("{\"loaded\": false}");
	return report_no_module();
}

static int serve(const struct request *request)
{
	const char *directory = request->directory ?: STATUS_DIRECTORY;
	int result = EXIT_SUCCESS;
	struct status status = {};
	struct error error;

	if (!request->directory && access(directory, F_OK) && errno == ENOENT)
		return report_not_loaded(request);

	if (request->pid && !status_read_process(&status, request->pid, &error))
		result = report_failure(request->process, error.text);
	else if (!request->pid && !status_read(&status, directory, &error))
		result = report_failure(directory, error.text);
	else if (!request->json)
		status_print_text(&status, request->all);
	else if (!status_print_json(&status))
		result = report_failure(directory, "out of memory");

	status_free(&status);
	return result;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "from", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ "pid", required_argument, NULL, 'p' },
		{}
	};
	struct request request = {};
	int option;
	char *end;

	while ((option = getopt_long(argc, argv, "ap:", options, NULL)) != -1) {
		switch (option) {
		case 'a':
			request.all = true;
			break;
		case 'f':
			request.directory = optarg;
			break;
		case 'j':
			request.json = true;
			break;
		case 'p':
			request.process = optarg;
			if (!parse_pid(optarg, &request.pid, &end) || end[strspn(end, "\n ")])
				return report_usage(argv[0], "--pid takes one process ID");
			break;
		default:
			return report_usage(argv[0], NULL);
		}
	}
	if (optind < argc)
		return report_usage(argv[0], "expected only options");
	if (request.pid && request.directory)
		return report_usage(argv[0], "a copy has nothing for --pid to show");
	return serve(&request);
}

const struct command status_command = {
	.name = "status",
	.summary = "show why stacks were cut, where, and which tables are loaded",
	.help = "Usage: unwindctl status [OPTION]...\n\n"
		"Show how the module's walks have ended and which faults it has met. Root also\n"
		"sees the loaded tables, and the files and places that cut the most stacks.\n\n"
		"  -a, --all       list every file and place, not the first ten\n"
		"      --json      print all of it as JSON\n"
		"  -p, --pid PID   show only this process and the files that it has mapped\n"
		"      --from DIR  read a copy of " STATUS_DIRECTORY "\n",
	.run = run,
};
