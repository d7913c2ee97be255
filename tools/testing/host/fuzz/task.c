// SPDX-License-Identifier: GPL-2.0
/*
 * Random words are hardly ever addresses. So registers and the stack are given
 * as tokens of 16 bits: four choose a base address, and twelve a distance from it.
 */
#include <endian.h>

#include "task.h"

#define CODE		0x401000UL
#define CODE_SIZE	0x1000
#define STACK		0x20000000UL
#define LOW_STACK	0x10000000UL
#define FAR_UP		(STACK + UW_STACK_DISTANCE)
#define KERNEL_CODE	0xffffffff81000000UL
#define TRAMPOLINE	0x7fffe000UL	/* of a return probe */

#define DISTANCE_BITS	12
#define NR_LITERALS	4
#define MAX_STACK_WORDS	1024
#define MAX_STACK_SHIFT	24

#define COMPAT		0x1
#define IMPATIENT	0x2
#define GENERATED	0x4
#define UNCONVERTED	0x8	/* code without rules may have CFI */

/* The input's header, as in seeds.py. A section follows, then code, then the stack's tokens. */
struct header {
	u64 literals[NR_LITERALS];	/* base addresses that the fuzzer chooses */
	u16 regs[NR_STARTS][1 + UW_NR_REGS];
	u16 section_size;
	u16 code_size;			/* the rest of the code is unreadable */
	u16 not_ready_size;		/* the last bytes of code have no table yet */
	u16 restorer;
	u16 probed_ip;
	u8 stack_shift;			/* the stack repeats, to fill 1 << this many bytes */
	u8 max_frames;			/* minus one */
	u8 flags;
} __packed;

struct task task;

static struct header header;
static struct uw_table *table;
static struct input code;
static u8 stack[(MAX_STACK_WORDS + 1) * sizeof(long)];
static size_t stack_period, stack_size;

static unsigned long value_of(u16 token)
{
	unsigned long distance = token & (BIT(DISTANCE_BITS) - 1), value;
	unsigned int landmark = token >> DISTANCE_BITS;
	const struct {
		unsigned long address;
		long unit;
	} landmarks[BIT(16 - DISTANCE_BITS) - NR_LITERALS] = {
		{ 0, 1 }, { CODE, 1 }, { STACK, 4 }, { CODE, 1 }, { STACK, 1 }, { STACK, 512 },
		{ LOW_STACK, 4 }, { FAR_UP, 4 }, { USER_END, -4 }, { KERNEL_CODE, 1 },
		{ TRAMPOLINE, 0 }, { -1UL, -1 },	/* near -1 are perf's context markers */
	};

	if (landmark < ARRAY_SIZE(landmarks))
		value = landmarks[landmark].address + landmarks[landmark].unit * distance;
	else
		value = header.literals[landmark - ARRAY_SIZE(landmarks)] + distance;
	return task.compat ? (u32)value : value;
}

/* Converts a word to the task's byte order, or from it. */
static unsigned long reordered(unsigned long word)
{
	return IS_S390X ? htobe64(word) : word;
}

static void fill_stack(struct input *input)
{
	size_t word_size = task.compat ? sizeof(u32) : sizeof(u64);
	u16 token;

	stack_period = 0;
	for (int i = 0; i < MAX_STACK_WORDS && take(input, &token, sizeof(token)); i++) {
		unsigned long value = reordered(value_of(token) << (IS_S390X && task.compat) * 32);

		memcpy(stack + stack_period, &value, word_size);
		stack_period += word_size;
	}
	/* Repeat the start, for a read that wraps around the end of the stack. */
	for (size_t i = 0; stack_period && i < sizeof(long); i++)
		stack[stack_period + i] = stack[i];

	stack_size = max(stack_period, BIT(header.stack_shift % (MAX_STACK_SHIFT + 1)));
	if (!stack_period)
		stack_size = 0;
}

bool task_begin(struct input input)
{
	struct input bytes;

	if (!take(&input, &header, sizeof(header)))
		return false;

	task.compat = header.flags & COMPAT;
	task.impatient = header.flags & IMPATIENT;
	task.tables_have_come = false;
	task.max_frames = header.max_frames + 1;
	for (int i = 0; i < NR_STARTS; i++) {
		task.regs[i].ip = value_of(header.regs[i][0]);
		for (int reg = 0; reg < UW_NR_REGS; reg++)
			task.regs[i].gpr[reg] = value_of(header.regs[i][1 + reg]);
	}

	/* If the section is refused, the walk still runs, by frame pointers. */
	bytes = take_copy(&input, header.section_size);
	build_checked(&(struct uw_section){ bytes.data, bytes.size }, 1,
		      registered_spec(CODE, CODE_SIZE), &table);
	uw_free(bytes.data);

	code = take_copy(&input, header.code_size % CODE_SIZE);
	fill_stack(&input);
	return true;
}

void task_end(void)
{
	uw_table_free(table);
	uw_free(code.data);
}

bool is_code(unsigned long address)
{
	return address - CODE < CODE_SIZE;
}

bool has_landing_rule(unsigned long address)
{
	const struct uw_rule *rule = table ? uw_table_find(table, address) : NULL;

	return rule && rule->flags & UW_RULE_LANDS;
}

enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule)
{
	static const struct uw_rule unconverted = { .kind = UW_RULE_NONE };
	bool generated = header.flags & GENERATED;

	assert(task.look_ups_left--);
	*rule = NULL;

	/* Claim that kernel addresses are code, since the walker must reject them itself. */
	if (address >= USER_END && address != -1UL)
		return UW_CODE_FOUND;
	if (!is_code(address))
		return UW_CODE_NONE;
	if (CODE + CODE_SIZE - address <= header.not_ready_size && !task.tables_have_come)
		return generated ? UW_CODE_UNSEEN : UW_CODE_NOT_READY;

	if (table)
		*rule = uw_table_find(table, address);
	if (!*rule && header.flags & UNCONVERTED)
		*rule = &unconverted;
	return generated ? UW_CODE_GENERATED : UW_CODE_FOUND;
}

enum uw_code uw_code_in_slot(struct uw_walk *walk, unsigned long slot, unsigned long word)
{
	assert(task.reads_left--);
	if (!is_code(word - 1))
		return UW_CODE_NONE;
	return header.flags & GENERATED ? UW_CODE_GENERATED : UW_CODE_FOUND;
}

static bool holds_word(unsigned long start, size_t size, unsigned long address)
{
	return size >= sizeof(long) && address - start <= size - sizeof(long);
}

bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	/* The one stack is seen in several places, and at both ends of user space. */
	const unsigned long stacks[] = { STACK, LOW_STACK, FAR_UP, USER_END - stack_size, 0 };

	assert(task.reads_left--);
	assert(address <= USER_END - sizeof(*value));

	if (holds_word(CODE, code.size, address)) {
		memcpy(value, code.data + (address - CODE), sizeof(*value));
		*value = reordered(*value);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(stacks) && !is_code(address); i++) {
		if (holds_word(stacks[i], stack_size, address)) {
			memcpy(value, stack + (address - stacks[i]) % stack_period, sizeof(*value));
			*value = reordered(*value);
			return true;
		}
	}
	/* As get_user() does. */
	*value = 0;
	return false;
}

unsigned long uw_real_return_address(struct uw_walk *walk, unsigned long ip, unsigned long sp)
{
	return ip == TRAMPOLINE ? value_of(header.probed_ip) : ip;
}

void uw_leave_probe_stub(struct uw_walk *walk, struct uw_regs *regs)
{
}

bool uw_is_restorer(struct uw_walk *walk, unsigned long ip)
{
	return ip == value_of(header.restorer);
}
