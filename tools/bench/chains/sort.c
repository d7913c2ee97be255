// SPDX-License-Identifier: GPL-2.0
/* Ordinary C, which is built in unusual ways. */
#include <stdlib.h>
#include <string.h>

#include "chains.h"

static char names[2000][24], sorted[2000][24];

void set_up(void)
{
	for (size_t i = 0; i < sizeof(names); i++)
		names[i / 24][i % 24] = (i + 1) % 24 ? 'a' + rand() % 2 : 0;
}

static int compare(const void *one, const void *other)
{
	return -strcmp(one, other);
}

void work(void)
{
	memcpy(sorted, names, sizeof(names));
	qsort(sorted, 2000, sizeof(sorted[0]), compare);
}
