/* SPDX-License-Identifier: GPL-2.0 */
/* Carries a rule across one instruction. */
#ifndef _UNWINDCTL_INFER_TRANSFER_H
#define _UNWINDCTL_INFER_TRANSFER_H

#include "arch/arch.h"

bool rule_is_transferable(const struct arch *arch, const struct uw_rule *rule);
bool rule_before(const struct arch *arch, struct uw_rule *rule,
		 const struct instruction *instruction);
bool rule_after(const struct arch *arch, struct uw_rule *rule,
		const struct instruction *instruction);
bool switches_stacks(const struct arch *arch, const struct instruction *instruction, u64 own);

#endif /* _UNWINDCTL_INFER_TRANSFER_H */
