// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "../lib/system.h"
#include "shadow.h"

/* The largest frame of a function with a computed jump. Fibers' stacks are further off. */
#define LARGEST_SWITCH_FRAME	(32 << 10)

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

static struct link *latest_call_at(unsigned long sp)
{
	struct link *link = newest;

	while (link && (link->resume.sp != sp || link->is_diversion))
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
	if (stack && stack != outer) {
		stack->diverted = push(outer, landing, false);
		stack->diverted->is_diversion = true;
	}
	return outer;
}

/* An exception lands in the frame that has this stack pointer. */
static struct link *catching_frame(struct link *stack, struct position landing)
{
	while (stack && !stack->interrupted && stack->resume.sp <= landing.sp)
		stack = stack->outer;
	return stack;
}

static bool has_frame_at(const struct link *stack, unsigned long sp)
{
	while (stack && stack->resume.sp != sp)
		stack = stack->outer;
	return stack;
}

/* No call was made from @landing, so it is the first function of a fiber. */
static struct link *begin_fiber(struct link *stack, pid_t tid, struct position landing)
{
	struct position caller = arch_return_position(tid);

	/* On arm64, glibc 2.41 starts a fiber in a function of its own, with a link of 0. */
	return divert(stack, landing,
		      FIBERS_HAVE_CALLER && caller.ip ? push(NULL, caller, false) : NULL);
}

static struct link *after_return(struct link *stack, pid_t tid, struct position landing)
{
	struct link *call;

	if (resumes_at(stack, landing))
		return stack->outer;

	call = latest_call_from(landing);
	if (call)
		return divert(stack, landing, call->outer);

	/* On x86-64, libffi's call returns with its arguments popped. */
	if (stack && stack->resume.ip == landing.ip)
		return stack->outer;
	if (has_frame_at(stack, landing.sp))
		return divert(stack, landing, catching_frame(stack, landing));
	return begin_fiber(stack, tid, landing);
}

/* As musl's loader does when it enters the program. */
static bool has_left_all_frames(const struct link *stack, struct position landing)
{
	while (stack->outer)
		stack = stack->outer;
	return landing.sp - stack->resume.sp <= LARGEST_SWITCH_FRAME;
}

/* With a link register, SP alone does not tell a tail call from a return. */
static struct link *after_jump_with_link(struct link *stack, pid_t tid, struct position landing)
{
	struct position link = arch_return_position(tid);
	struct link *call;

	if (resumes_at(stack, landing))
		return stack->outer;
	if (resumes_at(stack, link))
		return stack;

	call = latest_call_from(landing);
	/* arm64's swapcontext() is resumed inside itself, but not at its call of setcontext(). */
	if (link.ip == landing.ip && (!call || call->is_diversion))
		call = latest_call_at(landing.sp);
	if (call && !(stack && call->outer == stack))
		return divert(stack, landing, call->outer);

	/* From GCC 14 on, arm64's unwinder enters a handler by a jump. */
	if (stack && landing.sp > stack->resume.sp && has_frame_at(stack, landing.sp))
		return divert(stack, landing, catching_frame(stack, landing));

	/* A switch, or the way from a PLT to the dynamic loader. */
	if (!stack || stack->resume.sp - landing.sp <= LARGEST_SWITCH_FRAME)
		return stack;
	if (has_left_all_frames(stack, landing))
		return divert(stack, landing, NULL);
	return begin_fiber(stack, tid, landing);
}

static struct link *after_jump(struct link *stack, pid_t tid, struct position landing)
{
	struct link *call;

	/* A handler may be on another stack, where its stack pointer proves nothing. */
	if (!stack || (landing.sp < stack->resume.sp && !stack->nr_signals))
		return stack;
	/* libffi moves its return address up the stack, and has a switch after that. */
	if (arch_return_position(tid).ip == stack->resume.ip)
		return stack;

	call = latest_call_from(landing);
	if (call && is_live(stack, call))
		return divert(stack, landing, call->outer);

	return divert(stack, landing, catching_frame(stack, landing));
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
		return HAS_LINK_REGISTER ? after_jump_with_link(stack, tid, after) :
						after_jump(stack, tid, after);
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
