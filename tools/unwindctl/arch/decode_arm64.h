/* SPDX-License-Identifier: GPL-2.0 */
/* The arm64 encodings that both decode_arm64.c and the patterns in arm64.c use. */
#ifndef _UNWINDCTL_ARCH_DECODE_ARM64_H
#define _UNWINDCTL_ARCH_DECODE_ARM64_H

#include <unwind_user/port.h>

enum { FP = 29, LR, SP };

#define INSTRUCTION_SIZE	4
#define ENTRY_DEPTH		16
#define SVC			0xd4000001

#define IS(word, mask, value)	(((word) & (mask)) == (value))

/* Return: the @index-th instruction of @code, or 0 (an invalid one) past the end. */
static inline u32 word_at(const u8 *code, size_t size, size_t index)
{
	u32 word = 0;

	if (index < size / INSTRUCTION_SIZE)
		memcpy(&word, code + index * INSTRUCTION_SIZE, sizeof(word));
	return le32toh(word);
}

/* Such as nop, bti and paciasp */
static inline bool is_hint(u32 word)
{
	return IS(word, 0xfffff01f, 0xd503201f);
}

#endif /* _UNWINDCTL_ARCH_DECODE_ARM64_H */
