// SPDX-License-Identifier: GPL-2.0
/* Describes s390x to the converter: its registers, and the glibc code whose CFI is wrong. */
#include <elf.h>

#include "arch.h"

enum { R4 = 4, R5, R11 = 11, R14 = 14, R15, NR_REGISTERS = 32 };

/* basr %r14,%r7; ltgr %r8,%r8: it calls the fiber's function, and then looks at uc_link. */
static bool is_fiber_base(const u8 *code, size_t size)
{
	static const u8 head[] = { 0x0d, 0xe7, 0xb9, 0x02, 0x00, 0x88 };

	return size >= sizeof(head) && !memcmp(code, head, sizeof(head));
}

/* svc 120; ltgr %r2,%r2; je child: until then, the child has its parent's r14. */
static bool find_clone(const u8 *code, size_t size, struct rule_override *found)
{
	static const u8 pattern[] = { 0x0a, 0x78, 0xb9, 0x02, 0x00, 0x22, 0xa7, 0x84 };
	const u8 *svc = memmem(code, size, pattern, sizeof(pattern));
	size_t end = svc ? svc - code + sizeof(pattern) + 2 : 0;

	if (!svc || end > size)
		return false;
	arch_stop_in_child(&arch_s390x, svc - code + 2, end, found);
	return true;
}

/* lgr %r1,%r2; la %r2,SIG_SETMASK */
static bool is_set_context(const u8 *code, size_t size)
{
	static const u8 head[] = { 0xb9, 0x04, 0x00, 0x12, 0x41, 0x20, 0x00, 0x02 };

	return size >= sizeof(head) && !memcmp(code, head, sizeof(head));
}

/* lmg %r6,%r13,0(%r1); lgr %r15,%r5; br %r4: after the first, the caller is setjmp()'s. */
static bool ends_longjmp(const u8 *code, size_t size, struct rule_override *found)
{
	static const u8 pattern[] = {
		0xeb, 0x6d, 0x10, 0, 0, 0x04, 0xb9, 0x04, 0, 0xf5, 0x07, 0xf4,
	};
	const u8 *lmg = memmem(code, size, pattern, sizeof(pattern));

	if (!lmg)
		return false;
	*found = (struct rule_override){ lmg + 6 - code, size, arch_entry_rule(&arch_s390x) };
	found->rule.cfa.base = R5;
	found->rule.ra.base = R4;
	return true;
}

const struct arch arch_s390x = {
	.machine = EM_S390,
	.abi = SFRAME_ABI_S390X,
	.word = 8,
	.sp = R15,
	.fp = R11,
	.ra = R14,
	.pc = 65,
	.context = NO_REGISTER,
	.goroutine = NO_REGISTER,
	.registers = BIT_ULL(NR_REGISTERS) - 1,
	.entry_cfa = 160,
	.entry_depth = 160,
	.call_alignment = 8,
	.sp_follows_cfa = true,
	.has_no_frame_record = true,
	.decode = decode_s390x,
	.is_fiber_base = is_fiber_base,
	.find_override = find_clone,
	.is_set_context = is_set_context,
	.ends_longjmp = ends_longjmp,
};
