// SPDX-License-Identifier: GPL-2.0
/* A regular expression that PCRE2 compiles to machine code. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "chains.h"

static void *match, *pattern;
static unsigned char text[4096];

void set_up(void)
{
	PCRE2_SIZE offset;
	int error;

	for (size_t i = 0; i < sizeof(text); i++)
		text[i] = "ab cd1"[i * i / 7 % 6];
	pattern = pcre2_compile((PCRE2_SPTR)"(?i)\\b(\\w+)\\s+(?:\\w+\\s+){1,4}\\1\\d[xyz]",
				PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
	if (!pattern || pcre2_jit_compile(pattern, PCRE2_JIT_COMPLETE))
		errx(1, "the pattern does not compile");
	match = pcre2_match_data_create_from_pattern(pattern, NULL);
}

void work(void)
{
	if (pcre2_jit_match(pattern, text, sizeof(text), 0, 0, match, NULL) != PCRE2_ERROR_NOMATCH)
		errx(1, "an unexpected result");
}
