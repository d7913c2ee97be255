// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "control.h"
#include "set.h"

static FILE *commands;
static u64 end;
/* In descending order */
static u64 *cuts;
static size_t nr_cuts;

int control__open(int fd)
{
	commands = fdopen(fd, "r");
	return commands ? fcntl(fd, F_SETFL, O_NONBLOCK) : -1;
}

static void add_cut(u64 time)
{
	size_t i;

	cuts = checked(reallocarray(cuts, nr_cuts + 1, sizeof(*cuts)));
	for (i = nr_cuts++; i && cuts[i - 1] < time; i--)
		cuts[i] = cuts[i - 1];
	cuts[i] = time;
}

/* A pipe never splits a short write, so each line is whole. */
void control__read(void)
{
	char line[64];
	u64 time;

	if (!commands)
		return;

	clearerr(commands);
	while (fgets(line, sizeof(line), commands)) {
		if (sscanf(line, "cut %" SCNu64, &time) == 1)
			add_cut(time);
		else if (sscanf(line, "end %" SCNu64, &time) == 1)
			end = time;
	}

	/* Nobody is left to end the recording, but a broken pipe does. */
	if (feof(commands))
		exit(1);
}

u64 control__take_cut(u64 time)
{
	return nr_cuts && cuts[nr_cuts - 1] <= time ? cuts[--nr_cuts] : 0;
}

u64 control__end(void)
{
	return end;
}
