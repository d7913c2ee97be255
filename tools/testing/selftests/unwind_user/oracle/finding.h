/* SPDX-License-Identifier: GPL-2.0 */
/* The oracle's verdict on a stack. */
#ifndef ORACLE_FINDING_H
#define ORACLE_FINDING_H

#include <gnu/libc-version.h>
#include <stdbool.h>
#include <string.h>

/* From best to worst. */
enum verdict {
	RIGHT,
	CUT,		/* true as far as it goes, and not said to be whole */
	FALSELY_WHOLE,	/* cut, but said to be whole */
	WRONG,		/* a frame is invented, skipped, or marked as what it is not */
	NR_VERDICTS
};

/* A function with wrong or missing CFI. Stacks through it may be cut, and never worse. */
struct excuse {
	const char *file;		/* how its base name begins */
	const char *function;		/* or "?", for being in code without a name */
	unsigned long at_most;		/* stacks in one run */
	const char *since_glibc;	/* the first release that needs it, or NULL */
	bool used;			/* by any run so far */
};

static inline bool excuse_applies(const struct excuse *excuse)
{
	return !excuse->since_glibc || strverscmp(gnu_get_libc_version(), excuse->since_glibc) >= 0;
}

struct finding {
	enum verdict verdict;
	unsigned long place;		/* the last frame that was right */
	unsigned long seen, truth;	/* the one after it, or 0 */
	struct excuse *excuse;
};

/* Sorts them, and prints a line for each stretch of code. It needs names_open(). */
void report_findings(struct finding *findings, unsigned int nr);

#endif /* ORACLE_FINDING_H */
