// SPDX-License-Identifier: GPL-2.0
/* unwindctl selftest: checks the module on this machine against a known call chain. */
#include <getopt.h>

#include "command.h"
#include "selftest/checks.h"

static int serve(bool json)
{
	struct workload workload = {};
	struct report report;

	if (!report_begin(&report, json))
		return report_failure("selftest", "out of memory");

	describe_system(&report);
	if (check_tables(&report, &workload)) {
		check_timer(&report, &workload);
		check_trigger(&report, &workload);
		check_cycles(&report, &workload);
	} else {
		report_skipped(&report, "walks", "they need the check above to pass");
	}

	if (!report_end(&report))
		return report_failure("selftest", "out of memory");
	return report.counts[RESULT_FAILED] ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{}
	};
	bool json = false;
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (option != 'j')
			return report_usage(argv[0], NULL);
		json = true;
	}
	if (optind < argc)
		return report_usage(argv[0], "expected only options");
	return serve(json);
}

const struct command selftest_command = {
	.name = "selftest",
	.summary = "check that the module gives right stacks on this machine",
	.help = "Usage: unwindctl selftest [--json]\n\n"
		"Record a known call chain, built without frame pointers, by perf events and by\n"
		"ftrace, and compare each frame. Also print what a bug report needs to say of\n"
		"the machine. It needs root, and changes no setting.\n\n"
		"      --json  print it as JSON\n",
	.run = run,
};
