// SPDX-License-Identifier: GPL-2.0
/* Signal frames: the trampoline that a handler returns to, recognised by its code. */
#include "frame.h"

bool uw_signal_step(struct uw_walk *walk, struct uw_step *step)
{
	static const struct uw_rule signal_rule = { .kind = UW_RULE_SIGNAL };

	if (!uw_arch_in_signal_trampoline(walk))
		return false;

	/* Nothing has called a trampoline, so its own address is looked up, not the one before. */
	step->code = uw_find_code(walk, walk->frame.ip, &step->table_rule);
	step->table_rule = &signal_rule;
	step->rule = &signal_rule;
	return true;
}
