// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "../lib/system.h"
#include "shadow.h"

static struct link *newest;

static struct link *push(struct link *outer, struct position resume, bool interrupted)
{
	struct link *link = malloc(sizeof(*link));

	REQUIRE(link);
	*link = (struct link){
		.resume = resume,
		.outer = outer,
		.interrupted = interrupted,
		.nr_signals = (outer ? outer->nr_signals : 0) + interrupted,
		.older = newest,
	};
	newest = link;
	return link;
}

static bool resumes_at(const struct link *link, struct position position)
{
	return link && link->resume.ip == position.ip && link->resume.sp == position.sp;
}

/* longjmp() and swapcontext() return from a call other than their own. */
static struct link *latest_call_from(struct position position)
{
	struct link *link = newest;

	while (link && !resumes_at(link, position))
		link = link->older;
	return link;
}

static bool is_within(const struct link *stack, const struct link *outer)
{
	while (stack && stack != outer)
		stack = stack->outer;
	return stack == outer;
}

/* musl's sigsetjmp() takes its own frame off the stack, and then calls setjmp(). */
static bool is_live(const struct link *stack, const struct link *call)
{
	const struct link *outer = call->outer;

	if (outer && outer->resume.sp == call->resume.sp)
		outer = outer->outer;
	return is_within(stack, outer);
}

static struct link *divert(struct link *stack, struct position landing, struct link *outer)
{
	if (stack && stack != outer)
		stack->diverted = push(outer, landing, false);
	return outer;
}

static struct link *after_return(struct link *stack, pid_t tid, struct position landing)
{
	struct link *call, *base;

	if (resumes_at(stack, landing))
		return stack->outer;

	call = latest_call_from(landing);
	if (call)
		return divert(stack, landing, call->outer);

	/* No call was made from there, so it is the first function of a fiber. */
	base = push(NULL, arch_return_position(tid), false);
	return divert(stack, landing, base);
}

static struct link *after_jump(struct link *stack, struct position landing)
{
	struct link *call, *outer = stack;

	/* A handler may be on another stack, where its stack pointer proves nothing. */
	if (!stack || (landing.sp < stack->resume.sp && !stack->nr_signals))
		return stack;

	call = latest_call_from(landing);
	if (call && is_live(stack, call))
		return divert(stack, landing, call->outer);

	/* An exception lands in the frame that has this stack pointer. */
	while (outer && !outer->interrupted && outer->resume.sp <= landing.sp)
		outer = outer->outer;
	return divert(stack, landing, outer);
}

struct link *shadow_step(struct link *stack, pid_t tid, struct position before,
			 struct position after)
{
	if (resumes_at(stack, after) && stack->interrupted)
		return stack->outer;

	switch (arch_transfer(tid, before, after)) {
	case TRANSFER_CALL:
		return push(stack, arch_return_position(tid), false);
	case TRANSFER_RETURN:
		return after_return(stack, tid, after);
	case TRANSFER_JUMP:
		return after_jump(stack, after);
	default:
		return stack;
	}
}

struct link *shadow_signal(struct link *stack, pid_t tid, struct position before)
{
	return push(push(stack, before, true), arch_return_position(tid), false);
}

void shadow_reset(void)
{
	while (newest) {
		struct link *link = newest;

		newest = link->older;
		free(link);
	}
}
