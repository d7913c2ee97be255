/* SPDX-License-Identifier: GPL-2.0 */
/*
 * QEMU's user mode has no ptrace. So emulated_agent.c is preloaded there, and stops a thread in a
 * signal handler. It talks to thread_arm64.c through files in the directory $AGENT_DIRECTORY: it
 * writes a struct stop to the FIFO "stops", and reads an order from the FIFO "orders".
 */
#ifndef EMULATED_H
#define EMULATED_H

#define STOP_SIGNAL	SIGPROF

struct stop {
	unsigned long ip, gpr[32], thread_pointer;
};

/* Each but the first is answered with another stop. Its IP is 0 if a step is refused. */
enum order { ORDER_RUN, ORDER_STEP, ORDER_COPY_MAPS };

#endif /* EMULATED_H */
