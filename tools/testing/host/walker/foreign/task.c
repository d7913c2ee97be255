// SPDX-License-Identifier: GPL-2.0
#include <endian.h>

#include "task.h"

#define MAX_FRAMES	8

struct task task;
static unsigned long unreadable;

enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule)
{
	static const struct uw_rule root = { .kind = UW_RULE_ROOT };
	unsigned long function = (address - CODE(0, 0)) / FUNCTION_SIZE;

	if (function >= NR_FUNCTIONS)
		return UW_CODE_NONE;
	*rule = function ? task.rules[function] : &root;
	return UW_CODE_FOUND;
}

enum uw_code uw_code_in_slot(struct uw_walk *walk, unsigned long slot, unsigned long word)
{
	return word - 1 - CODE(0, 0) < sizeof(task.code) ? UW_CODE_FOUND : UW_CODE_NONE;
}

bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	if (address - STACK <= sizeof(task.stack) - sizeof(*value)) {
		*value = SLOT(address - STACK);
		return true;
	}
	if (address - CODE(0, 0) > sizeof(task.code) - sizeof(*value) ||
	    labs(address - unreadable) < sizeof(*value))
		return false;

	memcpy(value, task.code + (address - CODE(0, 0)), sizeof(*value));
	if (task.big_endian)
		*value = be64toh(*value);
	return true;
}

static unsigned int check_walk(const unsigned long *truth)
{
	u64 frames[MAX_FRAMES];
	struct uw_walk walk = {
		.regs = &task.regs, .frames = frames, .max_frames = MAX_FRAMES,
		.user_end = 1UL << 47,
	};

	uw_walk(&walk);
	for (unsigned int i = 0; i < walk.nr_frames; i++)
		assert(truth[i] && frames[i] == truth[i]);
	return walk.nr_frames;
}

void check_walks(const unsigned long *truth, unsigned int nr)
{
	unreadable = 0;
	assert(check_walk(truth) == nr);

	for (unreadable = CODE(0, 0); unreadable < CODE(NR_FUNCTIONS, 0); unreadable += 8) {
		CASE("%#lx is unreadable", unreadable);
		check_walk(truth);
	}
}
