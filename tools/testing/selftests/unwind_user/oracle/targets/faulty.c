// SPDX-License-Identifier: GPL-2.0
/* CFI that is wrong on purpose, in each of the ways that the oracle has to notice. */
#include "scenario.h"

void skips_its_caller(void), loses_its_caller(void), claims_to_be_root(void);

const struct scenario scenarios[] = {
	{ "skip", skips_its_caller },
	{ "lose", loses_its_caller },
	{ "root", claims_to_be_root },
	{}
};
