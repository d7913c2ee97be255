// SPDX-License-Identifier: GPL-2.0
/* For arm64; see emulated.h. It steps by breakpoints, and only in writable code. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "emulated.h"

#define BRK		0xd4200000
#define SIGNED(code, shift, bits) \
	((int32_t)((code) << (32 - (shift) - (bits))) >> (32 - (bits)))

static int directory, stops, orders, scratch;
static pid_t stepping;
static struct { uint32_t *at, code; } breakpoints[2];

/* Return: where the instruction may lead, other than to the next. */
static uint32_t *branch_target(const mcontext_t *regs)
{
	uint32_t *ip = (uint32_t *)regs->pc, code = *ip;

	if ((code & 0x7c000000) == 0x14000000)
		return ip + SIGNED(code, 0, 26);
	if ((code & 0x7e000000) == 0x36000000)
		return ip + SIGNED(code, 5, 14);
	if ((code & 0x7e000000) == 0x34000000 || code >> 24 == 0x54)
		return ip + SIGNED(code, 5, 19);
	if ((code & 0xff9ffc1f) == 0xd61f0000)
		return (uint32_t *)regs->regs[code >> 5 & 31];
	return ip + 1;
}

static int is_writable(uint32_t *at)
{
	uint32_t code = *at;

	return pwrite(scratch, &code, sizeof(code), 0) > 0 &&
	       pread(scratch, at, sizeof(code), 0) > 0;
}

static int set_breakpoints(const mcontext_t *regs)
{
	uint32_t *ip = (uint32_t *)regs->pc, *places[] = { ip + 1, branch_target(regs) };

	/* A system instruction or a trap may raise a signal, whose handler reads the code. */
	if (places[1] == ip || !(*ip >> 16) || *ip >> 24 == 0xd4 ||
	    !is_writable(places[0]) || !is_writable(places[1]))
		return 0;

	stepping = gettid();
	for (int i = 0; i < 2; i++) {
		breakpoints[i].at = places[i];
		breakpoints[i].code = *places[i];
		*places[i] = BRK;
	}
	return 1;
}

static void copy_maps(void)
{
	int from = open("/proc/self/maps", O_RDONLY);
	int to = openat(directory, "maps", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	char text[1024];
	ssize_t size;

	while ((size = read(from, text, sizeof(text))) > 0 && write(to, text, size) == size)
		;
	close(from);
	close(to);
}

static void on_stop(int signal, siginfo_t *info, void *context)
{
	mcontext_t *regs = &((ucontext_t *)context)->uc_mcontext;
	struct stop stop = { regs->pc, .thread_pointer = (long)__builtin_thread_pointer() };
	int saved_errno = errno;
	char order;

	/* Another thread tries again, until the breakpoint is gone. */
	if (signal == SIGTRAP && gettid() != stepping)
		return;
	for (int i = 1; signal == SIGTRAP && i >= 0; i--) {
		if (*breakpoints[i].at == BRK)
			*breakpoints[i].at = breakpoints[i].code;
	}

	memcpy(stop.gpr, regs->regs, sizeof(regs->regs));
	stop.gpr[31] = regs->sp;
	while (write(stops, &stop, sizeof(stop)) > 0 && read(orders, &order, 1) > 0) {
		if (order == ORDER_COPY_MAPS)
			copy_maps();
		else if (order != ORDER_RUN && !set_breakpoints(regs))
			stop.ip = 0;
		else
			break;
	}
	errno = saved_errno;
}

static void __attribute__((__constructor__)) start(void)
{
	struct sigaction action = { .sa_sigaction = on_stop, .sa_flags = SA_SIGINFO | SA_RESTART };

	directory = open(getenv("AGENT_DIRECTORY"), O_PATH);
	stops = openat(directory, "stops", O_RDWR);
	orders = openat(directory, "orders", O_RDWR);
	scratch = memfd_create("word", 0);
	sigaction(STOP_SIGNAL, &action, NULL);
	sigaction(SIGTRAP, &action, NULL);
}
