// SPDX-License-Identifier: GPL-2.0
/*
 * Recognises V8's baseline code for x86-64. Such a function has no prologue of its own, and so
 * looks as if it kept no frame pointer. It loads the size of its frame and its bytecode, and calls
 * a builtin that makes the frame. Until then the frame pointer is the caller's.
 */
#include "baseline.h"
#include "frame_state.h"

#define CODE_ALIGNMENT	32
#define MAX_ENTRY_SIZE	18
/* No number of calls outweighs this. */
#define FRAMED_SCORE	(INT32_MIN / 2)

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

/* Return: the first entry in @gap from @address on, or 0. @call gets the address of its call. */
static u64 next_entry(struct gaps *gaps, const struct gap *gap, u64 address, u64 *call)
{
	const u8 *code;
	size_t size;

	if (!gaps->file->is_generated || gaps->file->arch->machine != EM_X86_64)
		return 0;

	for (address = ALIGN(address, CODE_ALIGNMENT); address < gap->end;
	     address += CODE_ALIGNMENT) {
		code = gaps_code(gaps, address, &size);
		if (!code || size < MAX_ENTRY_SIZE)
			break;
		*call = address + find_call(code);
		if (*call != address)
			return address;
	}
	return 0;
}

/* Return: whether there is any. Its gaps then count as keeping frame pointers. */
bool find_baseline_code(struct gaps *gaps)
{
	bool found = false;
	u64 call;

	for (size_t i = 0; i < gaps->nr; i++) {
		struct gap *gap = &gaps->list[i];

		if (next_entry(gaps, gap, gap->start, &call)) {
			gap->frameless_score = FRAMED_SCORE;
			found = true;
		}
	}
	return found;
}

/* This overrides, and comes last, so that its rules are not carried into the code around them. */
void mark_baseline_entries(struct gaps *gaps)
{
	struct frame_state state = frame_state_at_entry(gaps->file->arch);
	struct uw_rule rule = frame_state_rule(gaps->file->arch, &state);

	for (size_t i = 0; i < gaps->nr; i++) {
		const struct gap *gap = &gaps->list[i];
		u64 entry, call = gap->start;

		/* Not the call's last byte: by the return, there is a frame. */
		while ((entry = next_entry(gaps, gap, call, &call)))
			gaps_override_rule(gaps, entry, call + 1, rule_set_add(gaps->rules, &rule));
	}
}
