// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <ucontext.h>

#include "machine.h"

#define CODE_START	0x400000UL
#define CODE_SIZE	((MAX_FUNCTIONS + 2UL) * FUNCTION_SIZE)
#define BODY		16	/* offset in a function of an instruction past its prologue */
#define AFTER_CALL	32
#define NOP		0x90
#define RED_ZONE	128
#define WIPED_SIZE	8192
#define NOT_A_POINTER	12345
#define ALL_UNCHANGED	0x11111

struct machine machine;

static struct region {
	unsigned long end;
	size_t size;
	u8 *bytes;
} regions[] = {
	{ MAIN_STACK, MAIN_STACK_SIZE },
	{ CODE_START - FUNCTION_SIZE + CODE_SIZE, CODE_SIZE },
	{ LOWEST_STACK, STACK_SIZE },
	{ LOW_STACK, STACK_SIZE },
	{ HIGH_STACK, STACK_SIZE },
};

u8 *memory_at(unsigned long address, size_t size)
{
	for (struct region *region = regions; region < regions + ARRAY_SIZE(regions); region++) {
		unsigned long offset = address - (region->end - region->size);

		if (offset > region->size - size)
			continue;
		if (!region->bytes)
			region->bytes = mmap(NULL, region->size, PROT_READ | PROT_WRITE,
					     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		return region->bytes + offset;
	}
	return NULL;
}

static size_t word_size(void)
{
	return machine.compat ? 4 : 8;
}

void poke(unsigned long address, unsigned long value)
{
	memcpy(memory_at(address, word_size()), &value, word_size());
}

void push(unsigned long value)
{
	SP -= word_size();
	poke(SP, value);
}

void wipe_dead_stack(void)
{
	memset(memory_at(SP - WIPED_SIZE, WIPED_SIZE), 0, WIPED_SIZE);
}

static struct uw_rule rule_of(enum style style, unsigned int locals)
{
	const int word = word_size();
	struct uw_rule rule = {
		.kind = UW_RULE_STEP,
		.cfa = UW_VALUE(UW_X86_SP, 2 * word + locals),
		.ra = UW_LOAD(UW_BASE_CFA, -word),
		.fp = UW_VALUE(UW_X86_BP, 0),
		.sp = UW_VALUE(UW_BASE_CFA, 0),
		.saved = ALL_UNCHANGED,
	};

	switch (style) {
	case PLAIN:
		rule.cfa.offset -= word;
		return rule;
	case FRAMED:
		rule.cfa = UW_VALUE(UW_X86_BP, 2 * word);
		fallthrough;
	case SCRATCH_FP:
		rule.fp = UW_LOAD(UW_BASE_CFA, -2 * word);
		return rule;
	case REALIGNED:
		rule.cfa = UW_LOAD(UW_X86_BP, -8);
		rule.fp = UW_LOAD(UW_X86_BP, 0);
		return rule;
	case BX_BASED:
		rule.cfa = UW_VALUE(UW_X86_BX, 16);
		fallthrough;
	case SCRATCH_BX:
		rule.saved = (ALL_UNCHANGED & ~0xf) | 2;
		return rule;
	default:
		return (struct uw_rule){ .kind = style == START ? UW_RULE_ROOT : UW_RULE_NONE };
	}
}

static void run_prologue(const struct function *function, unsigned long return_address)
{
	bool uses_bx = function->style == SCRATCH_BX || function->style == BX_BASED;
	unsigned long *reg = uses_bx ? &BX : &FP, cfa = SP + 8;

	switch (function->style) {
	case REALIGNED:
		SP &= -64UL;
		push(return_address);
		push(FP);
		FP = SP;
		push(cfa);
		break;
	case FRAMED:
	case BARE_FRAMED:
	case BX_BASED:
		push(*reg);
		*reg = SP;
		SP -= 8 * random_below(8);
		break;
	case SCRATCH_FP:
	case BARE_SCRATCH_FP:
	case SCRATCH_BX:
		push(*reg);
		*reg = NOT_A_POINTER;
		break;
	default:
		break;
	}
	SP -= function->locals;
	machine.regs.ip = function->start + BODY;
}

struct function *define(enum style style, unsigned int locals)
{
	unsigned long start = CODE_START + machine.nr_functions * FUNCTION_SIZE;
	struct function *function = &machine.functions[machine.nr_functions++];
	u8 *code = memory_at(start, FUNCTION_SIZE);

	assert(machine.nr_functions <= MAX_FUNCTIONS);
	memset(code, NOP, FUNCTION_SIZE);
	if (style == FRAMED || style == BARE_FRAMED)
		memcpy(code, machine.compat ? "\x55\x89\xe5\x90" : "\x55\x48\x89\xe5", 4);
	memcpy(code + AFTER_CALL - 5, "\xe8\0\0\0\0", 5);
	*function = (struct function){
		start, start + AFTER_CALL, style, locals, UW_CODE_FOUND, rule_of(style, locals),
	};
	return function;
}

struct function *define_restorer(bool short_form)
{
	struct function *function = define(BARE_FRAMED, 0);
	u8 *code = memory_at(function->start, FUNCTION_SIZE);

	if (short_form)
		memcpy(code, "\xb8\x0f\0\0\0\x0f\x05", 7);
	else
		memcpy(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9);
	return function;
}

void unwind_all(void)
{
	machine.running = &machine.functions[0];
	machine.regs = (struct uw_regs){ .ip = machine.running->start + BODY };
	machine.depth = 0;
	SP = MAIN_STACK - 64;
}

void boot(void)
{
	machine.nr_functions = 0;
	machine.salt = random_u64();
	define(START, 0);
	unwind_all();
}

static unsigned long enter_from(struct function *function, unsigned long return_address)
{
	assert(machine.depth < MAX_DEPTH - 2);
	machine.shadow[machine.depth++] = return_address;
	push(return_address);
	machine.running = function;
	machine.regs.ip = function->start;
	return SP;
}

unsigned long enter(struct function *function)
{
	return enter_from(function, machine.running->return_address);
}

unsigned long call(struct function *function)
{
	unsigned long slot = enter(function);

	run_prologue(function, machine.shadow[machine.depth - 1]);
	return slot;
}

unsigned long call_new(enum style style)
{
	return call(define(style, 24));
}

unsigned long call_directly(struct function *function)
{
	unsigned long after = machine.running->return_address;
	s32 distance = function->start - after;

	*memory_at(after - 5, 1) = 0xe8;
	memcpy(memory_at(after - 4, 4), &distance, 4);
	return call(function);
}

unsigned long call_by_pointer(struct function *function)
{
	memcpy(memory_at(machine.running->return_address - 5, 5), "\x90\x90\x90\xff\xd0", 5);
	return call(function);
}

void start_chain(void)
{
	boot();
	wipe_dead_stack();
	call_directly(define(FRAMED, 24));
	call_directly(define(FRAMED, 24));
}

/* Uses the C library's ucontext_t, so that a mistake in the walker's layout shows. */
unsigned long deliver_signal(struct function *handler, struct function *restorer,
			     unsigned long stack)
{
	static const int by_dwarf_number[] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
		REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
	};
	ucontext_t context = { .uc_flags = 7 };
	unsigned long address = ((stack ?: SP - RED_ZONE) - sizeof(context)) & -16UL;

	for (int i = 0; i < UW_NR_REGS; i++) {
		context.uc_mcontext.gregs[by_dwarf_number[i]] = machine.regs.gpr[i];
		if (i != UW_X86_BP)
			machine.regs.gpr[i] = NOT_A_POINTER;
	}
	context.uc_mcontext.gregs[REG_RIP] = machine.regs.ip;
	context.uc_mcontext.gregs[REG_CSGSFS] = 0x002b000000000033;
	memcpy(memory_at(address, sizeof(context)), &context, sizeof(context));

	SP = address;
	machine.shadow[machine.depth++] = machine.regs.ip;
	enter_from(handler, restorer->start);
	run_prologue(handler, restorer->start);
	return address;
}

enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule)
{
	unsigned long index = (address - CODE_START) / FUNCTION_SIZE;
	const struct function *function;

	machine.nr_look_ups++;
	*rule = NULL;
	/* Claim that kernel addresses are code, since the walker must reject them itself. */
	if (address >= USER_END)
		return UW_CODE_FOUND;
	if (index >= machine.nr_functions)
		return UW_CODE_NONE;

	function = &machine.functions[index];
	if ((function->code == UW_CODE_FOUND || function->code == UW_CODE_GENERATED) &&
	    (function->rule.kind != UW_RULE_NONE || function->table_failed))
		*rule = &function->rule;
	return function->code;
}

enum uw_code uw_code_in_slot(struct uw_walk *walk, unsigned long slot, unsigned long word)
{
	unsigned long index = (word - 1 - CODE_START) / FUNCTION_SIZE;

	if (index >= machine.nr_functions || machine.functions[index].code == UW_CODE_NONE)
		return UW_CODE_NONE;
	return machine.functions[index].code >= UW_CODE_GENERATED ? UW_CODE_GENERATED :
								    UW_CODE_FOUND;
}

bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	const u8 *bytes = memory_at(address, sizeof(*value));

	assert(address <= USER_END - sizeof(*value));
	if (!bytes || (machine.code_unreadable && address - CODE_START < CODE_SIZE))
		return false;
	if (machine.unreadable && machine.unreadable - address < sizeof(*value))
		return false;
	memcpy(value, bytes, sizeof(*value));
	return true;
}

void uw_leave_probe_stub(struct uw_walk *walk, struct uw_regs *regs)
{
}

unsigned long uw_real_return_address(struct uw_walk *walk, unsigned long ip, unsigned long sp)
{
	return ip == PROBE_TRAMPOLINE && sp == machine.probed_sp ? machine.probed_ip : ip;
}

bool uw_is_restorer(struct uw_walk *walk, unsigned long ip)
{
	return machine.restorer && ip == machine.restorer;
}

/* The frames are placed at the end of @buffer, so that ASan catches a write past the last. */
static struct uw_walk walk_into(u64 *buffer, unsigned int max_frames, struct uw_cache *cache)
{
	struct uw_walk walk;

	/* Fill with junk, since the walker must initialize the fields that are not set here. */
	memset(&walk, 0xa5, sizeof(walk));
	walk.regs = &machine.regs;
	walk.frames = buffer + MAX_DEPTH - max_frames;
	walk.max_frames = max_frames;
	walk.user_end = USER_END;
	walk.cache = cache;
	walk.salt = machine.salt;
	walk.compat = machine.compat;
	walk.impatient = machine.impatient;
	walk.first_sp = machine.first_sp;
	walk.mode = UW_WALK_ONCE;
	memset(walk.instances, 0, sizeof(walk.instances));
	walk.marks = NULL;
	walk.memo = NULL;

	machine.nr_look_ups = 0;
	uw_walk(&walk);
	assert(walk.nr_frames <= max_frames);
	return walk;
}

struct uw_walk walk_once(unsigned int max_frames, struct uw_cache *cache)
{
	static u64 buffer[MAX_DEPTH];

	return walk_into(buffer, max_frames, cache);
}

static void check_same(const struct uw_walk *walk, const struct uw_walk *other)
{
	assert(walk->nr_frames == other->nr_frames);
	assert(walk->end == other->end);
	assert(walk->nr_signals == other->nr_signals);
	assert(!memcmp(walk->frames, other->frames, walk->nr_frames * sizeof(u64)));
	assert(!memcmp(walk->signals, other->signals, walk->nr_signals * sizeof(u16)));
}

static bool lands(unsigned long ip)
{
	unsigned long index = (ip - CODE_START) / FUNCTION_SIZE;

	return index < machine.nr_functions && machine.functions[index].rule.flags & UW_RULE_LANDS;
}

/* Return: the index of the first interrupted frame past @after, or the number of frames. */
static unsigned int next_interrupted(const struct uw_walk *walk, unsigned int after)
{
	unsigned int next = walk->nr_frames;

	for (unsigned int i = 0; i < walk->nr_signals; i++) {
		if (walk->signals[i] >= after)
			next = min(next, walk->signals[i] + 1U);
	}
	for (unsigned int i = after; i < next; i++) {
		if (lands(walk->frames[i]) || lands(walk->frames[i] - 1))
			next = i + 1;
	}
	return next;
}

/* Whether such an address is believed depends on the table, which a waiting walk lacks. */
static bool returns_to_no_call(const struct uw_walk *walk, const struct function *function)
{
	for (unsigned int i = 1; i < walk->nr_frames; i++) {
		if (walk->frames[i] - function->start <= FUNCTION_SIZE &&
		    walk->frames[i] != function->return_address)
			return true;
	}
	return false;
}

/* Has a walk wait for the table of @function, and compares it with one that did not have to. */
static void check_resumed_walk(const struct uw_walk *plain, struct function *function)
{
	static u64 buffer[MAX_DEPTH];
	struct uw_walk walk = *plain, copy;
	unsigned int interrupted, nr;

	walk.frames = buffer;
	function->code = UW_CODE_NOT_READY;
	uw_walk(&walk);
	function->code = UW_CODE_FOUND;
	if (walk.end != UNWIND_USER_NOT_READY)
		return;

	uw_walk_pause(&walk);
	copy = walk;
	memset(&walk, 0xa5, sizeof(walk));
	uw_walk(&copy);

	interrupted = next_interrupted(plain, copy.paused_at);
	if (interrupted == plain->nr_frames) {
		check_same(&copy, plain);
		return;
	}

	/* Without that frame's code it cannot use FP, so it ends or believes the table. */
	nr = machine.has_junk ? interrupted + 1 : copy.nr_frames;
	assert(copy.nr_frames > interrupted && nr <= plain->nr_frames);
	assert(!memcmp(copy.frames, plain->frames, nr * sizeof(u64)));
}

static void check_resumable_walks(const struct uw_walk *plain)
{
	static u64 buffer[MAX_DEPTH];
	struct uw_walk careful = *plain;

	/* It checks each rule, where a plain walk does so only after one has failed. */
	careful.frames = buffer;
	careful.mode = UW_WALK_RESUMABLE;
	uw_walk(&careful);
	if (!machine.has_junk)
		check_same(&careful, plain);

	for (unsigned int i = 0; i < min(machine.nr_functions, 16U); i++) {
		struct function *function = &machine.functions[i];

		if (function->code == UW_CODE_FOUND && careful.end != UNWIND_USER_NOT_READY &&
		    !(machine.has_junk && returns_to_no_call(&careful, function)))
			check_resumed_walk(&careful, function);
	}
}

struct uw_walk walk_each_way(unsigned int max_frames)
{
	static struct uw_cache cache;
	static u64 buffer[MAX_DEPTH];
	struct uw_walk plain = walk_into(buffer, max_frames, NULL);

	if (!machine.impatient)
		check_resumable_walks(&plain);

	for (int pass = 0; pass < 2; pass++) {
		struct uw_walk cached = walk_once(max_frames, &cache);

		check_same(&cached, &plain);
	}
	return plain;
}

void check_frames(const struct uw_walk *walk, unsigned int nr)
{
	unsigned long ip = machine.regs.ip;

	assert(walk->nr_frames == nr);
	assert(nr <= machine.depth + 1);
	for (unsigned int i = 0; i < nr; i++)
		assert(walk->frames[i] == (i ? machine.shadow[machine.depth - i] : ip));
}
