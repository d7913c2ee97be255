// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <pthread.h>
#include <unistd.h>

#include "_cgo_export.h"

/* cgo does not allow this as a flag. */
#pragma GCC optimize("no-optimize-sibling-calls")

static void __attribute__((noipa)) c_inner(int call_back)
{
	/* Only tables lead back to the frame pointer that Go left here. */
	asm volatile("mov $1, %%ebp" : : : "rbp");
	if (call_back)
		calledFromC();
	else
		getppid();
}

void __attribute__((noipa)) c_outer(int call_back)
{
	c_inner(call_back);
}

static void *c_thread(void *unused)
{
	c_outer(1);
	return NULL;
}

void c_run_thread(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, c_thread, NULL) || pthread_join(thread, NULL))
		errx(1, "no thread");
}
