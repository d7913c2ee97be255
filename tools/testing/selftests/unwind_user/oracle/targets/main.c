// SPDX-License-Identifier: GPL-2.0
/* Usage: TARGET SCENARIO whole|marked */
#include <signal.h>
#include <string.h>

#include "scenario.h"

static void on_interruption(int signal)
{
}

int main(int argc, char **argv)
{
	struct sigaction action = {
		.sa_handler = on_interruption,
		.sa_flags = SA_NODEFER | SA_ONSTACK | SA_RESTART,
	};
	const struct scenario *scenario = scenarios;

	ensure(argc == 3 && !sigaction(INTERRUPTION, &action, NULL));
	while (strcmp(scenario->name, argv[1]))
		ensure((++scenario)->name);

	if (scenario->prepare)
		scenario->prepare();
	if (!strcmp(argv[2], "whole"))
		scenario->play();
	else
		play_marked(scenario->play);
	return 0;
}
