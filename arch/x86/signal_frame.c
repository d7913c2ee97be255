// SPDX-License-Identifier: GPL-2.0
/*
 * x86-64 signal frames. A handler returns to a trampoline of the C library's,
 * which calls rt_sigreturn with SP pointing at the kernel's struct ucontext.
 * 32-bit tasks have two kinds of frame, each with a trampoline of its own.
 */
#include <unwind_user/walk.h>

/* Offsets in struct ucontext */
#define CONTEXT_FLAGS		0
#define CONTEXT_GPRS		40
#define CONTEXT_IP		168
#define CONTEXT_CS		184

#define CONTEXT_KNOWN_FLAGS	0x7
#define CONTEXT_HAS_SS		0x2	/* set in every 64-bit frame */
#define PRIVILEGE_MASK		0x3

/* "mov $15, %rax; syscall" less its first byte, and "mov $15, %eax; syscall". */
#define LONG_FORM_PREFIX	0x48
#define LONG_FORM_REST		0x050f0000000fc0c7UL
#define LONG_FORM_SIZE		9
#define SHORT_FORM		0x050f0000000fb8UL
#define SHORT_FORM_SIZE		7
#define SYSCALL_SIZE		2
/* The first two bytes of each of their instructions */
#define LONG_FORM_START		0xc748
#define SHORT_FORM_START	0x0fb8
#define SYSCALL			0x050f

/* "pop %eax; mov $119, %eax; int $0x80", and "mov $173, %eax; int $0x80" */
#define COMPAT_OLD_FORM		0x80cd00000077b858UL
#define COMPAT_RT_FORM		0x80cd000000adb8UL
/* From SP at the trampoline's start to the struct sigcontext, and offsets in that */
#define COMPAT_OLD_CONTEXT	4
#define COMPAT_RT_CONTEXT	160
#define COMPAT_GPRS		16
#define COMPAT_IP_AND_CS	56

/* Return: the address of the struct sigcontext, or 0 if the frame is no trampoline's. */
static unsigned long compat_context(struct uw_walk *walk)
{
	/* How far into the old form each instruction begins; the last is inside the call. */
	static const u8 starts[] = { 0, 1, 6, 8 };
	const struct uw_frame *frame = &walk->frame;
	unsigned long code;
	unsigned int i;

	for (i = 0; i < (frame->exact ? ARRAY_SIZE(starts) : 1); i++) {
		if (!uw_read(walk, frame->ip - starts[i], &code))
			continue;
		if (code == COMPAT_OLD_FORM)
			return frame->sp + (i ? 0 : COMPAT_OLD_CONTEXT);
		if ((i ? code >> 8 : code << 8 >> 8) == COMPAT_RT_FORM)
			return frame->sp + COMPAT_RT_CONTEXT;
	}
	return 0;
}

static bool read_compat_frame(struct uw_walk *walk, struct uw_regs *regs)
{
	static const u8 order[] = {
		UW_X86_DI, UW_X86_SI, UW_X86_BP, UW_X86_SP,
		UW_X86_BX, UW_X86_DX, UW_X86_CX, UW_X86_AX,
	};
	unsigned long context = compat_context(walk), word;
	unsigned int i;

	if (!context || !uw_read(walk, context + COMPAT_IP_AND_CS, &word) ||
	    (word >> 32 & PRIVILEGE_MASK) != PRIVILEGE_MASK)
		return false;

	*regs = (struct uw_regs){ .ip = (u32)word };
	for (i = 0; i < ARRAY_SIZE(order); i++) {
		if (!uw_read(walk, context + COMPAT_GPRS + i * sizeof(u32), &word))
			return false;
		regs->gpr[order[i]] = (u32)word;
	}
	return true;
}

/* Whether a trampoline's last byte comes just before @end. */
static bool trampoline_ends_at(struct uw_walk *walk, unsigned long end, unsigned int size)
{
	unsigned long code;

	if (!uw_read(walk, end - sizeof(code), &code))
		return uw_is_restorer(walk, end - size);
	if (size == SHORT_FORM_SIZE)
		return code >> 8 == SHORT_FORM;

	return code == LONG_FORM_REST && uw_read(walk, end - size, &code) &&
	       (u8)code == LONG_FORM_PREFIX;
}

static bool in_trampoline(struct uw_walk *walk, unsigned int size)
{
	unsigned long ip = walk->frame.ip;

	if (trampoline_ends_at(walk, ip + size, size))
		return true;

	/* About to make the system call, or in it. */
	return walk->frame.exact && (trampoline_ends_at(walk, ip + SYSCALL_SIZE, size) ||
				     trampoline_ends_at(walk, ip, size));
}

/* One read rules out nearly all other code. */
static bool may_be_in_trampoline(struct uw_walk *walk)
{
	unsigned long code;
	u16 last, next;

	if (!uw_read(walk, walk->frame.ip - SYSCALL_SIZE, &code))
		return true;

	last = code;
	next = code >> 8 * SYSCALL_SIZE;
	return next == LONG_FORM_START || next == SHORT_FORM_START || next == SYSCALL ||
	       last == SYSCALL;
}

/* Whether the current frame's code is a trampoline's, whatever its stack holds. */
bool uw_arch_in_trampoline_code(struct uw_walk *walk)
{
	return may_be_in_trampoline(walk) &&
	       (in_trampoline(walk, LONG_FORM_SIZE) || in_trampoline(walk, SHORT_FORM_SIZE));
}

/* Check the stack first: it rules out nearly every frame, and the code may be paged out. */
bool uw_arch_in_signal_trampoline(struct uw_walk *walk)
{
	unsigned long ip = walk->frame.ip, flags, code;

	/* An unreadable 32-bit trampoline ends the walk: only its code tells the kind of frame. */
	if (walk->compat)
		return compat_context(walk) ||
		       (!walk->impatient && !uw_read(walk, ip, &code) && uw_is_restorer(walk, ip));

	if (uw_read(walk, walk->frame.sp + CONTEXT_FLAGS, &flags) &&
	    (flags & ~CONTEXT_KNOWN_FLAGS || !(flags & CONTEXT_HAS_SS)))
		return false;

	return uw_arch_in_trampoline_code(walk);
}

/* Return: %false if the frame is unreadable, or not one that the kernel wrote. */
bool uw_arch_read_signal_frame(struct uw_walk *walk, struct uw_regs *regs)
{
	static const u8 order[UW_NR_REGS] = {
		UW_X86_R8, UW_X86_R9, UW_X86_R10, UW_X86_R11, UW_X86_R12, UW_X86_R13, UW_X86_R14,
		UW_X86_R15, UW_X86_DI, UW_X86_SI, UW_X86_BP, UW_X86_BX, UW_X86_DX, UW_X86_AX,
		UW_X86_CX, UW_X86_SP,
	};
	unsigned long context = walk->frame.sp, cs;
	unsigned int i;

	if (walk->compat)
		return read_compat_frame(walk, regs);

	for (i = 0; i < UW_NR_REGS; i++) {
		if (!uw_read(walk, context + CONTEXT_GPRS + i * sizeof(long), &regs->gpr[order[i]]))
			return false;
	}
	return uw_read(walk, context + CONTEXT_IP, &regs->ip) &&
	       uw_read(walk, context + CONTEXT_CS, &cs) && (cs & PRIVILEGE_MASK) == PRIVILEGE_MASK;
}
