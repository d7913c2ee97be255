// SPDX-License-Identifier: GPL-2.0
/*
 * Continues a walk with libgcc's unwinder, for CFI that no rule can express and for code that was
 * given to __register_frame(). libgcc can start only at the innermost frame, so it first passes
 * the known frames again.
 */
#include <unwind.h>

#include "library.h"

struct resume {
	const struct uw_walk *stuck;
	struct uw_regs *last;
	unsigned int nr_frames;
	bool caught_up;
};

static unsigned long stack_pointer(struct _Unwind_Context *context)
{
	return _Unwind_GetCFA(context) - uw_sframe_abi(UW_SFRAME_ABI)->cfa_bias;
}

/* Reads only the registers that libgcc is sure to have a location for: it crashes on others. */
static void note_registers(struct _Unwind_Context *context, struct uw_regs *regs)
{
	for (unsigned int i = 0; i < own_arch->nr_saved; i++)
		regs->gpr[own_arch->saved[i]] = _Unwind_GetGR(context, own_arch->saved[i]);
	if (arch_has_link_register(own_arch))
		regs->gpr[own_arch->ra] = _Unwind_GetGR(context, own_arch->ra);
	regs->gpr[UW_REG_FP] = _Unwind_GetGR(context, UW_REG_FP);
	regs->gpr[UW_REG_SP] = stack_pointer(context);
}

/* Whether libgcc has CFI for the instruction at @address. */
static bool has_cfi(unsigned long address)
{
	return _Unwind_FindEnclosingFunction((void *)address + 1);
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data)
{
	struct resume *resume = data;
	const struct uw_walk *stuck = resume->stuck;
	int interrupted;
	unsigned long ip = _Unwind_GetIPInfo(context, &interrupted);

	/* Under a signal frame on arm64, libgcc's CFA is not the stack pointer. */
	if (!resume->caught_up) {
		resume->caught_up = ip == stuck->frame.ip &&
				    (interrupted ? stuck->frame.exact :
						   stack_pointer(context) == stuck->frame.sp);
		return _URC_NO_REASON;
	}

	resume->last->ip = 0;
	if (!ip)
		return _URC_END_OF_STACK;

	stuck->frames[resume->nr_frames++] = ip;
	if (!interrupted && !has_cfi(ip - 1)) {
		resume->last->ip = ip;
		note_registers(context, resume->last);
	}
	return resume->nr_frames < stuck->max_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/**
 * continue_by_dwarf() - add the frames after the one that a walk is stuck at
 * @stuck: the walk; its frames have room for one more at least
 * @last: zeroed. If libgcc ends in code without CFI, this gets the registers there.
 *
 * Return: the new number of frames.
 */
unsigned int continue_by_dwarf(const struct uw_walk *stuck, struct uw_regs *last)
{
	struct resume resume = { .stuck = stuck, .last = last, .nr_frames = stuck->nr_frames };
	int saved_errno = errno;

	/* Without CFI libgcc would get no further, and would read the code, which may be absent. */
	if (has_cfi(stuck->frame.ip - !stuck->frame.exact))
		_Unwind_Backtrace(visit, &resume);
	errno = saved_errno;
	return resume.nr_frames;
}

static _Unwind_Reason_Code pass(struct _Unwind_Context *context, void *data)
{
	return _URC_NO_REASON;
}

/* On first use libgcc binds its imports, fills a table once, and sorts registered frames. */
void unwind_user_warm_up(void)
{
	_Unwind_Backtrace(pass, NULL);
	/*
	 * A failing search makes libgcc sort every registered frame; from GCC 13 on, no search
	 * does.
	 */
	has_cfi(0);
}
