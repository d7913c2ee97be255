// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <linux/time64.h>

#include "output.h"
#include "util/time-utils.h"

#define PROGRESS_INTERVAL	(NSEC_PER_SEC / 4)

void output__begin(const char *word)
{
	fputs(word, stdout);
}

/* printf() would take most of the time of a short profile. */
static void put_digits(u64 number)
{
	if (number >= 10)
		put_digits(number / 10);
	putchar_unlocked('0' + number % 10);
}

void output__number(u64 number)
{
	putchar_unlocked('\t');
	put_digits(number);
}

void output__list(const u32 *numbers, size_t nr)
{
	putchar_unlocked('\t');
	while (nr--) {
		put_digits(*numbers++);
		putchar_unlocked(' ');
	}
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
