// SPDX-License-Identifier: GPL-2.0
/* Takes a snapshot of the current task's user registers. Not all are in its pt_regs. */
#include <asm/unwind_user_task.h>
#include <asm/vdso.h>

#ifdef UW_HAVE_VDSO_SYMBOLS_H
#include <asm/vdso-symbols.h>
#endif

#define SVC_SIZE	2

/* Each returns where the kernel has put the task's f@n, or %NULL if the CPU still has it. */
#ifdef UW_HAVE_USER_FPU_FLAGS
#include <asm/fpu.h>

static const void *saved_fpr(unsigned int n)
{
	const struct thread_struct *thread = &current->thread;
	int group = n < 8 ? KERNEL_VXR_V0V7 : KERNEL_VXR_V8V15;

	return READ_ONCE(thread->ufpu_flags) & group ? &thread->ufpu.vxrs[n] : NULL;
}
#else
static const void *saved_fpr(unsigned int n)
{
	const struct fpu *fpu = &current->thread.fpu;

	if (!test_cpu_flag(CIF_FPU))
		return NULL;
	return MACHINE_HAS_VX ? (void *)&fpu->vxrs[n] : (void *)&fpu->fprs[n];
}
#endif

static void capture_fprs(struct uw_regs *to)
{
	unsigned long live[UW_S390_NR_FPRS];
	unsigned int n;

	/* Read the live FPRs first: an interrupt may save them and leave its own values. */
	asm volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
		     "std \\n, 8 * \\n(%0)\n"
		     ".endr" : : "a" (live) : "memory");

	for (n = 0; n < UW_S390_NR_FPRS; n++)
		memcpy(&to->gpr[UW_S390_FPR(n)], saved_fpr(n) ?: &live[n], sizeof(long));
}

/* A system call is restarted through a stub in the vDSO, with the real address put aside. */
static unsigned long user_ip(const struct pt_regs *regs)
{
	unsigned long put_aside = current->restart_block.arch_data;

	if (put_aside % 2 || regs->psw.addr - VDSO64_SYMBOL(current, restart_syscall) > SVC_SIZE)
		return regs->psw.addr;
	return put_aside;
}

/* Context: Any context, with preemption disabled. */
bool uw_arch_capture_regs(struct pt_regs *from, struct uw_regs *to)
{
	to->ip = user_ip(from);
	memcpy(to->gpr, from->gprs, sizeof(from->gprs));
	capture_fprs(to);
	return psw_bits(from->psw).eaba != PSW_BITS_AMODE_64BIT;
}
