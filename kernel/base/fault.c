// SPDX-License-Identifier: GPL-2.0
/* Names, messages and errno values of the faults. */
#include <unwind_user/fault.h>

#define FAULT_INFO(id, name, error, text) { #name, text, -(error) },

const struct uw_fault_info uw_faults[UW_NR_FAULTS] = {
	{ "ok", "no fault", 0 },
	UW_FOR_EACH_FAULT(FAULT_INFO)
};
