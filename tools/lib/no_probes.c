// SPDX-License-Identifier: GPL-2.0
/* The walker's callbacks for uprobes and signal restorers, which only the kernel knows of. */
#include <unwind_user/walk.h>

unsigned long uw_real_return_address(struct uw_walk *walk, unsigned long ip, unsigned long sp)
{
	return ip;
}

void uw_leave_probe_stub(struct uw_walk *walk, struct uw_regs *regs)
{
}

bool uw_is_restorer(struct uw_walk *walk, unsigned long ip)
{
	return false;
}
