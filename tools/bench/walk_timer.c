// SPDX-License-Identifier: GPL-2.0
/*
 * For LD_PRELOAD in a program of one thread. Interrupts it 4,000 times a second, as perf
 * would, and times a walk of its stack with the CPU's caches as the program left them.
 *
 * WALK_METHOD is "cached" or "tables" for the module's walker with or without its rule cache,
 * "checked" to compare the first with glibc, "fp" or "glibc". WALK_TABLES is a directory with a
 * NAME.sframe for each file. WALK_PERIOD_US is another period, and WALK_COLD empties the caches.
 *
 * At exit these go to WALK_RESULT: the number of walks, and of right stacks; and the sums of
 * nanoseconds, of frames and of look-ups.
 */
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <unwind_user/cache.h>

#include "bench.h"
#include "load_table.h"

/* A walk that takes more than this share of the period has been preempted. */
#define LONGEST_SHARE	2
#define COLD_SIZE	(64 << 20)
#define HUGE_PAGE	(2 << 20)
#define CACHE_LINE	64
#define MAX_FRAMES	1024
#define MAX_OBJECTS	64
/* backtrace() begins with its caller, the handler and the trampoline. */
#define HANDLER_FRAMES	3

static struct object {
	unsigned long base, start, size;
	const struct uw_table *table;
} objects[MAX_OBJECTS];

static unsigned int (*method)(const greg_t *regs);
static unsigned long stack_start, stack_size;
static unsigned int nr_objects;
static long long walks, whole, total_frames, total_time, look_ups;
static u64 frames[MAX_FRAMES];
static struct uw_cache *rule_cache;
static struct itimerspec period = { .it_value.tv_nsec = 250000 };
static char *ballast;
static timer_t timer;
static bool is_whole;

static const struct object *object_at(unsigned long address, unsigned long size)
{
	for (const struct object *object = objects; object < objects + nr_objects; object++) {
		if (address - object->start <= object->size - size)
			return object;
	}
	return NULL;
}

static bool on_stack(unsigned long address, unsigned long size)
{
	return address - stack_start <= stack_size - size;
}

enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule)
{
	const struct object *object = object_at(address, 1);

	look_ups++;
	*rule = object ? uw_table_find(object->table, address - object->base) : NULL;
	return object ? UW_CODE_FOUND : UW_CODE_NONE;
}

enum uw_code uw_code_in_slot(struct uw_walk *walk, unsigned long slot, unsigned long word)
{
	return object_at(word - 1, 1) ? UW_CODE_FOUND : UW_CODE_NONE;
}

bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	if (unlikely(!on_stack(address, sizeof(*value))) && !object_at(address, sizeof(*value)))
		return false;
	memcpy(value, (void *)address, sizeof(*value));
	return true;
}

static unsigned int walk_with(const greg_t *from, struct uw_cache *cache)
{
	static const u8 in_dwarf_order[UW_NR_REGS] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
		REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
	};
	static struct uw_regs regs;
	static struct uw_walk walk = { &regs, frames, MAX_FRAMES, 1UL << 47, NULL, 1ULL << 60 };

	regs.ip = from[REG_RIP];
	for (int i = 0; i < UW_NR_REGS; i++)
		regs.gpr[i] = from[in_dwarf_order[i]];
	walk.cache = cache;
	uw_walk(&walk);
	is_whole = walk.end == UNWIND_USER_ROOT;
	return walk.nr_frames;
}

static unsigned int walk_cached(const greg_t *regs)
{
	return walk_with(regs, rule_cache);
}

static unsigned int walk_tables(const greg_t *regs)
{
	return walk_with(regs, NULL);
}

static unsigned int walk_fp(const greg_t *regs)
{
	const u64 *fp = (void *)regs[REG_RBP];
	unsigned int nr = 0;

	frames[nr++] = regs[REG_RIP];
	for (; nr < MAX_FRAMES && on_stack((unsigned long)fp, 2 * sizeof(*fp)); fp = (void *)fp[0])
		WRITE_ONCE(frames[nr++], fp[1]);
	return nr;
}

static noinline unsigned int walk_glibc(const greg_t *regs)
{
	return backtrace((void **)frames, MAX_FRAMES) - HANDLER_FRAMES;
}

static noinline unsigned int walk_checked(const greg_t *regs)
{
	static void *truth[MAX_FRAMES];
	unsigned int nr = walk_cached(regs);

	is_whole &= backtrace(truth, MAX_FRAMES) == nr + HANDLER_FRAMES &&
		    !memcmp(truth + HANDLER_FRAMES, frames, nr * sizeof(*frames));
	return nr;
}

static void on_timer(int number, siginfo_t *info, void *context)
{
	long long start, end, time;
	unsigned int nr;

	for (size_t i = 0; ballast && i < COLD_SIZE; i += CACHE_LINE)
		WRITE_ONCE(ballast[i], ballast[i] + 1);

	/* The first now() warms up the clock's code, and the last measures its own cost. */
	now();
	start = now();
	nr = method(((ucontext_t *)context)->uc_mcontext.gregs);
	end = now();
	time = end - start - (now() - end);
	timer_settime(timer, 0, &period, NULL);
	if (llabs(time) > period.it_value.tv_nsec / LONGEST_SHARE)
		return;

	total_time += time;
	total_frames += nr;
	whole += is_whole;
	walks++;
}

static int add_object(struct dl_phdr_info *info, size_t size, void *directory)
{
	const char *name = *info->dlpi_name ? info->dlpi_name : program_invocation_name;
	const Elf64_Phdr *segment = info->dlpi_phdr;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s.sframe", (char *)directory, basename(name));
	while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
		segment++;
	if (!access(path, R_OK) && nr_objects < MAX_OBJECTS)
		objects[nr_objects++] = (struct object){
			info->dlpi_addr, info->dlpi_addr + segment->p_vaddr, segment->p_memsz,
			load_table(path)
		};
	return 0;
}

static __attribute__((constructor)) void start_timer(void)
{
	struct sigaction action = { .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF };
	const char *name = getenv("WALK_METHOD");
	pthread_attr_t attributes;

	method = !strcmp(name, "cached") ? walk_cached : !strcmp(name, "tables") ? walk_tables :
		 !strcmp(name, "checked") ? walk_checked : !strcmp(name, "fp") ? walk_fp :
		 walk_glibc;
	if (getenv("WALK_PERIOD_US"))
		period.it_value.tv_nsec = 1000L * atoi(getenv("WALK_PERIOD_US"));
	if (getenv("WALK_COLD"))
		MUST(ballast = calloc(1, COLD_SIZE));
	/* As in the kernel, it is present from the start, and in a huge page. */
	MUST(rule_cache = aligned_alloc(HUGE_PAGE, HUGE_PAGE));
	madvise(rule_cache, HUGE_PAGE, MADV_HUGEPAGE);
	explicit_bzero(rule_cache, sizeof(*rule_cache));
	dl_iterate_phdr(add_object, getenv("WALK_TABLES"));
	MUST(!pthread_getattr_np(pthread_self(), &attributes) &&
	     !pthread_attr_getstack(&attributes, (void **)&stack_start, &stack_size));
	/* The first call loads libgcc, which a handler must not do. */
	backtrace((void **)frames, 1);

	MUST(!sigaction(SIGPROF, &action, NULL) && !timer_create(CLOCK_MONOTONIC, &event, &timer) &&
	     !timer_settime(timer, 0, &period, NULL));
}

static __attribute__((destructor)) void write_result(void)
{
	FILE *result;

	timer_delete(timer);
	MUST(result = fopen(getenv("WALK_RESULT"), "w"));
	fprintf(result, "%lld %lld %lld %lld %lld\n", walks, whole, total_time, total_frames,
		look_ups);
	fclose(result);
}
