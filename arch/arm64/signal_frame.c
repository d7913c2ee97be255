// SPDX-License-Identifier: GPL-2.0
/*
 * arm64 signal frames. A handler returns to a trampoline, the vDSO's or the C library's,
 * which calls rt_sigreturn with SP pointing at the kernel's frame. The frame record above
 * that frame lacks the interrupted PC, so it is not used.
 */
#include <unwind_user/walk.h>

/* Offsets in the frame. SP follows x30, as it does by DWARF's numbers. */
#define FRAME_GPRS	312
#define FRAME_PC	568
#define FRAME_RECORDS	592
/* The frame's size without extra records, such as those of long SVE vectors. */
#define FRAME_SIZE	4688

/* The size and the magic number of the record that always comes first. */
#define FPSIMD_HEADER	0x0000021046508001UL

/* "mov x8, #139; svc #0" */
#define TRAMPOLINE	0xd4000001d2801168UL
#define TRAMPOLINE_SIZE	8
#define INSTRUCTION_SIZE 4

/* After a step by a frame record SP is lost, but FP points just above the frame. */
static unsigned long frame_address(const struct uw_walk *walk)
{
	return walk->frame.sp_is_bound ? walk->frame.fp - FRAME_SIZE : walk->frame.sp;
}

/* Whether the current frame's code is a trampoline's, whatever its stack holds. */
bool uw_arch_in_trampoline_code(struct uw_walk *walk)
{
	unsigned int done, most = walk->frame.exact ? TRAMPOLINE_SIZE : 0;
	unsigned long code;

	for (done = 0; done <= most; done += INSTRUCTION_SIZE) {
		unsigned long start = walk->frame.ip - done;

		if (uw_read(walk, start, &code) ? code == TRAMPOLINE : uw_is_restorer(walk, start))
			return true;
	}
	return false;
}

/* Check the stack first: it rules out nearly every frame, and the code may be paged out. */
bool uw_arch_in_signal_trampoline(struct uw_walk *walk)
{
	unsigned long header;

	if (walk->compat)
		return false;
	if (!walk->frame.sp_is_bound && uw_read(walk, walk->frame.sp + FRAME_RECORDS, &header) &&
	    header != FPSIMD_HEADER)
		return false;
	return uw_arch_in_trampoline_code(walk);
}

/* Return: %false if the frame is unreadable, or not one that the kernel wrote. */
bool uw_arch_read_signal_frame(struct uw_walk *walk, struct uw_regs *regs)
{
	unsigned long header, frame = frame_address(walk);
	unsigned int i;

	if (!uw_read(walk, frame + FRAME_RECORDS, &header) || header != FPSIMD_HEADER)
		return false;

	for (i = 0; i < UW_NR_REGS; i++) {
		if (!uw_read(walk, frame + FRAME_GPRS + i * sizeof(long), &regs->gpr[i]))
			return false;
	}
	return uw_read(walk, frame + FRAME_PC, &regs->ip);
}
