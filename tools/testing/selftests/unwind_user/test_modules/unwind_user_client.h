/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each open file of the test module is a client of unwind_user. Writing a
 * struct client_script runs it in that one system call; reading gives a
 * struct client_report.
 */
#ifndef UNWIND_USER_CLIENT_H
#define UNWIND_USER_CLIENT_H

#include <linux/types.h>

#define CLIENT_NAME		"unwind_user_client"
#define CLIENT_MAX_STEPS	4
#define CLIENT_MAX_FRAMES	64

enum client_step {
	STEP_NONE,
	STEP_REQUEST,
	STEP_WALK_NOW,
	STEP_SLEEP,
	STEP_REGISTER_ANEW,
};

/* Where requests and walks are made. */
enum client_context {
	CONTEXT_TASK,
	CONTEXT_IRQ,
	CONTEXT_NMI,
	CONTEXT_KERNEL_THREAD,
};

struct client_script {
	__u8 steps[CLIENT_MAX_STEPS];
	__u8 context;
	__u8 redeliver;
	__u8 max_frames;
};

struct client_report {
	struct client_step_report {
		__u64 cookie;
		__s32 result;
		__u32 context;		/* as the kernel saw it */
		__u32 deliveries;	/* by the end of the step */
	} steps[CLIENT_MAX_STEPS];

	/* The rest is about the last delivery or walk. */
	__u32 deliveries;
	__u32 tid;
	__u32 end;
	__u32 nr_frames;
	__u64 cookie;
	__u64 frames[CLIENT_MAX_FRAMES];
};

#endif /* UNWIND_USER_CLIENT_H */
