// SPDX-License-Identifier: GPL-2.0
/*
 * Walks this program's real stack by its own .sframe, and compares the result
 * with backtrace(). The trap flag raises a signal after each instruction, so
 * every one is covered, each time through a signal frame of the kernel's making.
 */
#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include <unwind_user/cache.h>
#include <unwind_user/sframe_format.h>
#include <unwind_user/table.h>

#include "host_test.h"
#include "programs/programs.h"

#define MAX_FRAMES	64
#define TRAP_FLAG	0x100
#define SALT		0x5eed5eed5eed5eedULL

static struct uw_table *table;
static void *mains_caller;
static unsigned int nr_steps;
static bool stepping;

/* The C library has no table here. Giving it this rule ends each walk in main()'s caller. */
static const struct uw_rule root_rule = { .kind = UW_RULE_ROOT };

enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule)
{
	*rule = uw_table_find(table, address) ?: &root_rule;
	return UW_CODE_FOUND;
}

enum uw_code uw_code_in_slot(struct uw_walk *walk, unsigned long slot, unsigned long word)
{
	return uw_table_find(table, word - 1) ? UW_CODE_FOUND : UW_CODE_NONE;
}

/* A system call reads any address safely, and past ASan's red zones. */
bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	struct iovec to = { value, sizeof(*value) }, from = { (void *)address, sizeof(*value) };

	return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == sizeof(*value);
}

static int load_table(struct dl_phdr_info *program, size_t size, void *unused)
{
	const struct uw_table_spec spec = { UW_SFRAME_ABI, 0, UINT64_MAX, UW_TABLE_MAX_ROWS };

	for (int i = 0; i < program->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &program->dlpi_phdr[i];
		u64 address = program->dlpi_addr + segment->p_vaddr;
		struct uw_section section = { (void *)address, segment->p_memsz, address, true };

		if (segment->p_type == SFRAME_PROGRAM_HEADER)
			assert(!uw_table_build(&section, 1, &spec, &table));
	}
	/* The program comes first; skip the libraries. */
	return 1;
}

/* Each side starts with frames of its own; from the handler's on they must agree. */
static noinline void compare_with_backtrace(struct uw_cache *cache)
{
	void *expected[MAX_FRAMES], *handler = __builtin_return_address(0);
	int nr = backtrace(expected, MAX_FRAMES), first = 0;
	struct uw_regs regs = {};
	u64 frames[MAX_FRAMES];
	struct uw_walk walk = { &regs, frames, MAX_FRAMES, 1UL << 47, cache, SALT };

	asm volatile("lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
		     : "=&a"(regs.ip), "=&c"(regs.gpr[UW_X86_SP]), "=&d"(regs.gpr[UW_X86_BP]));
	uw_walk(&walk);

	while (first < nr && expected[first] != handler)
		first++;
	assert(walk.end == UNWIND_USER_ROOT);
	assert(walk.nr_signals == 1);
	assert(frames[walk.nr_frames - 1] == (u64)mains_caller);
	assert(first + walk.nr_frames - 1 <= nr);
	for (unsigned int i = 1; i < walk.nr_frames; i++)
		assert(frames[i] == (u64)expected[first + i - 1]);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	static struct uw_cache cache;

	CASE("step %u at %#llx", nr_steps++, regs[REG_RIP] - table->start);
	compare_with_backtrace(NULL);
	compare_with_backtrace(&cache);
	regs[REG_EFL] = (regs[REG_EFL] & ~TRAP_FLAG) | (READ_ONCE(stepping) ? TRAP_FLAG : 0);
}

static void step_through_programs(int flags)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | flags };
	void *unused;

	dl_iterate_phdr(load_table, NULL);
	assert(table);
	/* The first call loads libgcc, which a handler must not do. */
	backtrace(&unused, 1);
	assert(!sigaction(SIGTRAP, &action, NULL));

	WRITE_ONCE(stepping, true);
	asm volatile("int3" ::: "memory");
	run_frames();
	run_flexible();
	WRITE_ONCE(stepping, false);
	assert(READ_ONCE(nr_steps) > 100);
}

TEST(own_stack_matches_backtrace_at_every_instruction)
{
	step_through_programs(0);
}

TEST(own_stack_matches_backtrace_from_an_alternate_stack)
{
	static char stack[1 << 18];

	ASSERT_EQ(sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL), 0);
	step_through_programs(SA_ONSTACK);
}

int main(int argc, char **argv)
{
	mains_caller = __builtin_return_address(0);
	return test_harness_run(argc, argv);
}
