// SPDX-License-Identifier: GPL-2.0
/*
 * Gives rules to the first instructions of V8's baseline code for x86-64. Such a function has no
 * prologue of its own. It loads the size of its frame and its bytecode, and calls a builtin that
 * makes the frame. Until then the frame pointer is the caller's.
 */
#include "fixups.h"
#include "infer/frame_state.h"

#define CODE_ALIGNMENT	32
#define MAX_ENTRY_SIZE	18

/* Return: the offset of the call, or 0 if @code is no such entry. */
static unsigned int find_call(const u8 *code)
{
	unsigned int at;

	if (code[0] == 0xbb && !code[4])		/* mov $size, %ebx */
		at = 5;
	else if (!memcmp(code, "\x33\xdb", 2))		/* xor %ebx, %ebx */
		at = 2;
	else
		return 0;

	if (memcmp(code + at, "\x49\xbc", 2))		/* movabs $bytecode, %r12 */
		return 0;
	at += 10;

	/* A builtin that is out of reach is called through the roots, in r13. */
	return code[at] == 0xe8 || !memcmp(code + at, "\x41\xff\x95", 3) ? at : 0;
}

/* After inference, which would carry these rules on into the code around them. */
void mark_baseline_entries(struct gaps *gaps)
{
	const struct arch *arch = gaps->file->arch;
	struct frame_state state = frame_state_at_entry(arch);
	struct uw_rule rule = frame_state_rule(arch, &state);

	if (!gaps->file->is_generated || arch->machine != EM_X86_64)
		return;

	for (const struct gap *gap = gaps->list; gap < gaps->list + gaps->nr; gap++) {
		u64 address = ALIGN(gap->start, CODE_ALIGNMENT);
		const u8 *code;
		size_t size;

		for (; address < gap->end && (code = gaps_code(gaps, address, &size)) &&
		       size >= MAX_ENTRY_SIZE; address += CODE_ALIGNMENT) {
			unsigned int call = find_call(code);

			/* Not the call's last byte: by the return, there is a frame. */
			if (call)
				gaps_set_rule(gaps, address, address + call + 1, &rule);
		}
	}
}
