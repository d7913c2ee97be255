// SPDX-License-Identifier: GPL-2.0
/* Compares a stack from the kernel with the known call chain, and describes any difference. */
#include <dlfcn.h>
#include <stdio.h>

#include "inspect/mappings.h"
#include "stack.h"

struct place_name {
	char text[56];
};

static struct place_name name_of(u64 address)
{
	struct place_name name;
	struct mapping mapping;

	if (mapping_at(address, &mapping) && mapping.path[0])
		snprintf(name.text, sizeof(name.text), "%.32s+%#llx", basename(mapping.path),
			 (unsigned long long)(address - mapping.start + mapping.offset));
	else
		snprintf(name.text, sizeof(name.text), "%#llx", (unsigned long long)address);
	return name;
}

static bool is_in_function(u64 address, const void *function)
{
	Dl_info info;

	return dladdr((void *)(unsigned long)address, &info) && info.dli_saddr == function;
}

static bool has_right_frames(const struct stack *stack, const struct chain *chain,
			     struct error *difference)
{
	if (stack->nr && !is_in_function(stack->frames[0], chain->leaf))
		return fail(difference, "frame 0 is %s, outside the function at %s",
			    name_of(stack->frames[0]).text,
			    name_of((unsigned long)chain->leaf).text);

	for (unsigned int i = 1; i < stack->nr; i++) {
		u64 frame = stack->frames[i], expected;

		if (i > chain->nr_callers)
			return fail(difference, "frame %u is %s, past the root", i,
				    name_of(frame).text);

		expected = chain->callers[chain->nr_callers - i];
		if (frame != expected)
			return fail(difference, "frame %u is %s, not %s", i, name_of(frame).text,
				    name_of(expected).text);
	}
	return true;
}

/* Fills @difference unless the stack is whole. */
enum match stack_compare(const struct stack *stack, const struct chain *chain,
			 struct error *difference)
{
	if (!has_right_frames(stack, chain, difference))
		return STACK_WRONG;
	if (stack->nr == chain_depth(chain) && (!stack->end[0] || !strcmp(stack->end, "root")))
		return STACK_WHOLE;

	fail(difference, "%u of %u frames%s%s%s%s", stack->nr, chain_depth(chain),
	     stack->nr ? ", the last at " : "",
	     stack->nr ? name_of(stack->frames[stack->nr - 1]).text : "",
	     stack->end[0] ? ", end=" : "", stack->end);
	return STACK_CUT;
}
