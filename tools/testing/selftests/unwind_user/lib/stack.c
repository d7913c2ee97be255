// SPDX-License-Identifier: GPL-2.0
#include <execinfo.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "raw_syscall.h"
#include "stack.h"
#include "system.h"

/* The first backtrace() loads libgcc, which no test should have to allow for. */
static void __attribute__((constructor)) load_unwinder(void)
{
	void *ip;

	backtrace(&ip, 1);
}

/* The stack that sample_through() wants only up to its hop, whose CFI may lead into garbage. */
static __thread const struct stack *up_to_hop;

own_frame void stack_of_callers(struct stack *callers)
{
	const int own_frames = 2;
	void *ips[STACK_CAPACITY];
	int room = callers == up_to_hop ? own_frames + FRAMES_TO_HOP - 1 : STACK_CAPACITY;
	int i, nr = backtrace(ips, room);

	REQUIRE(nr > own_frames && nr < STACK_CAPACITY);
	callers->nr = 0;
	for (i = own_frames; i < nr; i++)
		callers->ips[callers->nr++] = (unsigned long)ips[i];
}

own_frame long traced_syscall(struct stack *truth, long number, long first, long second, long third)
{
	stack_of_callers(truth);
	memmove(truth->ips + 1, truth->ips, truth->nr++ * sizeof(truth->ips[0]));
	truth->ips[0] = (unsigned long)traced_syscall_end;
	return raw_syscall(number, first, second, third);
}

own_frame void sample_here(struct stack *truth)
{
	traced_syscall(truth, SYS_getppid, 0, 0, 0);
}

own_frame void sample_at_depth(struct stack *truth, unsigned int depth)
{
	if (depth)
		sample_at_depth(truth, depth - 1);
	else
		sample_here(truth);
}

static own_frame void note_callers(void (*callback)(void *), void *callers)
{
	stack_of_callers(callers);
}

/*
 * glibc may not get past the hop. So the frames beyond it are noted first, by
 * a stand-in that is called from the very same instruction.
 */
own_frame void sample_through(hop_fn *hop, struct stack *truth)
{
	struct stack callers;
	hop_fn *hops[] = { note_callers, hop };
	void *arguments[] = { &callers, truth };
	unsigned int i;

	up_to_hop = truth;
	for (i = 0; i < 2; i++) {
		asm("" : "+r" (i));	/* or the loop is unrolled */
		hops[i]((void (*)(void *))sample_here, arguments[i]);
	}
	up_to_hop = NULL;

	REQUIRE(truth->nr >= FRAMES_TO_HOP);
	memcpy(truth->ips + FRAMES_TO_HOP, callers.ips, callers.nr * sizeof(callers.ips[0]));
	truth->nr = FRAMES_TO_HOP + callers.nr;
}

static void print_frames(const char *title, const __u64 *ips, unsigned int nr)
{
	unsigned int i;

	fprintf(stderr, "# %8s, %u frames:", title, nr);
	for (i = 0; i < nr; i++)
		fprintf(stderr, " %llx", ips[i]);
	fputc('\n', stderr);
}

static bool frames_match(const struct stack *seen, unsigned int skip, const __u64 *ips,
			 unsigned int nr)
{
	if (seen && seen->nr == skip + nr && !memcmp(seen->ips + skip, ips, nr * sizeof(*ips)))
		return true;

	print_frames("expected", ips, nr);
	if (seen)
		print_frames("seen", seen->ips, seen->nr);
	else
		fputs("# no stack arrived\n", stderr);
	return false;
}

bool stack_equals(const struct stack *seen, const struct stack *truth)
{
	return stack_is_cut(seen, truth, truth->nr);
}

bool stack_is_cut(const struct stack *seen, const struct stack *truth, unsigned int nr)
{
	REQUIRE(nr && nr <= truth->nr);
	return frames_match(seen, 0, truth->ips, nr);
}

bool stack_is_not_wrong(const struct stack *seen, const struct stack *truth)
{
	return stack_is_cut(seen, truth,
			    seen && seen->nr && seen->nr < truth->nr ? seen->nr : truth->nr);
}

bool stack_ends_with(const struct stack *seen, const struct stack *callers)
{
	unsigned int skip = seen && seen->nr > callers->nr ? seen->nr - callers->nr : 0;

	REQUIRE(callers->nr);
	return frames_match(seen, skip, callers->ips, callers->nr);
}
