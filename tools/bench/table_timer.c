// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: table_timer SFRAME
 *
 * Prints the rows of a converted section, the nanoseconds that the module's code takes
 * to make a table of it, and those of a look-up at a random address.
 */
#include <stdio.h>

#include "bench.h"
#include "load_table.h"

#define LOOK_UPS	1000000

int main(int argc, char **argv)
{
	struct uw_table *table;
	struct buffer sframe;
	long long start, built;
	u64 random = 1;

	if (argc != 2)
		errx(2, "usage: table_timer SFRAME");

	sframe = read_file(argv[1]);
	start = now();
	MUST(!build_table(&sframe, &table));
	built = now();

	/* Each address depends on the last rule, as in a walk, so that misses do not overlap. */
	for (int i = 0; i < LOOK_UPS; i++) {
		const struct uw_rule *rule;

		rule = uw_table_find(table, table->start + ((random >> 32) * table->span >> 32));
		random = random * 6364136223846793005ULL + (rule ? rule->cfa.offset | 1 : 1);
	}
	printf("%u %lld %.1f\n", table->nr_rows, built - start, (now() - built) / (double)LOOK_UPS);
	return 0;
}
