// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <linux/time64.h>

#include "output.h"
#include "util/time-utils.h"

#define PROGRESS_INTERVAL	(NSEC_PER_SEC / 4)

void output__begin(const char *word)
{
	fputs(word, stdout);
}

void output__number(u64 number)
{
	printf("\t%" PRIu64, number);
}

void output__text(const char *text)
{
	putchar_unlocked('\t');
	for (; text && *text; text++) {
		unsigned char byte = *text;

		if (byte < ' ' || byte > '~' || byte == '%')
			printf("%%%02X", byte);
		else
			putchar_unlocked(byte);
	}
}

void output__end(void)
{
	putchar_unlocked('\n');
}

void output__progress(const char *stage, u64 done, u64 total)
{
	static u64 last;
	u64 now = rdclock();

	if (now - last < PROGRESS_INTERVAL)
		return;

	last = now;
	output__begin("progress");
	output__text(stage);
	output__number(done);
	output__number(total);
	output__end();
	fflush(stdout);
}
