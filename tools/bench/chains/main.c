// SPDX-License-Identifier: GPL-2.0
/* Runs work() for as many seconds of CPU time as the argument says, under the name "work". */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include "chains.h"

static atomic_bool time_is_up;

static void end(int signal)
{
	time_is_up = 1;
}

static own_frame void outer(int seconds)
{
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_sec = seconds }, NULL);
	prctl(PR_SET_NAME, "work");
	while (!time_is_up)
		work();
	prctl(PR_SET_NAME, "done");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(1, "expected a number of seconds");

	signal(SIGVTALRM, end);
	set_up();
	outer(atoi(argv[1]));
	return 0;
}
