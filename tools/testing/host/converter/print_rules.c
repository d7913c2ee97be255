// SPDX-License-Identifier: GPL-2.0
/*
 * print_rules TABLE: for each hexadecimal address on standard input, print its
 * rule, as in "sp+16 fp=[cfa-16] r3=[cfa-24]". What has its usual value is left out.
 */
#include <err.h>
#include <stdio.h>

#include "isa.h"
#include "load_table.h"

static void print_formula(struct uw_formula formula, u8 index, u8 scale)
{
	bool load = formula.op >= UW_OP_LOAD, twice = formula.op == UW_OP_LOAD_TWICE;

	if (formula.op == UW_OP_UNKNOWN) {
		printf("?");
		return;
	}

	printf("%s%s", twice ? "[" : "", load ? "[" : "");
	if (formula.base == UW_BASE_CFA)
		printf("cfa");
	else if (formula.base == isa->sp || formula.base == isa->fp)
		printf("%s", formula.base == isa->sp ? "sp" : "fp");
	else
		printf("r%u", formula.base);
	if (scale)
		printf("+r%u*%u", index, scale);
	printf("%+d%s", uw_inner_offset(formula), load ? "]" : "");
	if (formula.op > UW_OP_LOAD)
		printf("%+d%s", uw_outer_offset(formula), twice ? "]" : "");
}

static void print_unless(const char *name, struct uw_formula formula, struct uw_formula usual)
{
	if (memcmp(&formula, &usual, sizeof(formula))) {
		printf(" %s=", name);
		print_formula(formula, 0, 0);
	}
}

static void print_saved(u32 saved)
{
	for (size_t i = 0; i < isa->nr_saved; i++, saved >>= UW_SAVED_BITS) {
		unsigned int place = saved & UW_SAVED_MAX;

		if (place == UW_SAVED_UNKNOWN)
			printf(" r%u=?", isa->saved[i]);
		else if (place != UW_SAVED_UNCHANGED)
			printf(" r%u=[cfa-%u]", isa->saved[i], 8 * place);
	}
}

static void print_step(const struct uw_rule *rule)
{
	static const struct {
		u8 flag;
		const char *name;
	} flags[] = {
		{ UW_RULE_ROOT_IN_CHILD, "root-in-child" },
		{ UW_RULE_ROOT_IF_NULL, "root-if-null" },
		{ UW_RULE_INTERRUPTS, "interrupts" },
		{ UW_RULE_LESS_DEPTH, "less-depth" },
		{ UW_RULE_LANDS, "lands" },
		{ UW_RULE_INFERRED, "inferred" },
	};

	print_formula(rule->cfa, rule->cfa_index, rule->cfa_scale);
	if (rule->cfa_addend)
		printf("%+d", rule->cfa_addend);
	print_unless("ra", rule->ra,
		     isa->has_link_register ? UW_VALUE(isa->ra, 0) : UW_LOAD(UW_BASE_CFA, -8));
	print_unless("fp", rule->fp, UW_VALUE(isa->fp, 0));
	print_unless("sp", rule->sp, UW_VALUE(UW_BASE_CFA, -isa->cfa_above_sp));
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (rule->flags & flags[i].flag)
			printf(" %s", flags[i].name);
	}
	if (rule->saved)
		print_saved(rule->saved);
	puts("");
}

int main(int argc, char **argv)
{
	static const char *const kinds[UW_NR_RULE_KINDS] = {
		[UW_RULE_ROOT] = "root", [UW_RULE_SIGNAL] = "signal", [UW_RULE_STOP] = "stop",
		[UW_RULE_CLOBBERED] = "clobbered",
	};
	struct uw_table *table;
	char line[32];

	if (argc != 2)
		errx(2, "usage: print_rules TABLE <ADDRESSES");

	table = load_table(argv[1]);
	while (fgets(line, sizeof(line), stdin)) {
		const struct uw_rule *rule = uw_table_find(table, strtoull(line, NULL, 16));

		if (rule && rule->kind == UW_RULE_STEP)
			print_step(rule);
		else
			puts(rule ? kinds[rule->kind] : "gap");
	}
	uw_table_free(table);
	return 0;
}
