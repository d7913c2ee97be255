// SPDX-License-Identifier: GPL-2.0
/* Stops and steps a thread under QEMU's user mode, which keeps its addresses; see emulated.h. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "emulated.h"
#include "thread.h"

#define PATIENCE_MS	30000
/* QEMU takes long to list the mappings, so that is done only at one stop in this many. */
#define MAPS_INTERVAL	64

static int stops, orders;
static unsigned int nr_stops;
static struct stop stop;

static int open_file(const char *name, int flags)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/%s", getenv("AGENT_DIRECTORY") ?: ".", name);
	return open(path, flags);
}

static void await_stop(void)
{
	if (poll(&(struct pollfd){ stops, POLLIN }, 1, PATIENCE_MS) != 1 ||
	    read(stops, &stop, sizeof(stop)) != sizeof(stop))
		errx(1, "the agent does not answer");
}

static void give(enum order order)
{
	if (write(orders, &(char){ order }, 1) != 1)
		err(1, "orders");
	if (order != ORDER_RUN)
		await_stop();
}

bool stop_thread(pid_t pid, pid_t tid)
{
	stops = stops ?: open_file("stops", O_RDWR);
	orders = orders ?: open_file("orders", O_RDWR);
	if (tgkill(pid, tid, STOP_SIGNAL))
		return false;

	await_stop();
	if (!(nr_stops++ % MAPS_INTERVAL))
		give(ORDER_COPY_MAPS);
	return true;
}

bool step_thread(pid_t tid)
{
	give(ORDER_STEP);
	return stop.ip;
}

void release_thread(pid_t tid)
{
	give(ORDER_RUN);
}

bool read_registers(pid_t tid, struct uw_regs *regs, unsigned long *thread_pointer)
{
	regs->ip = stop.ip;
	memcpy(regs->gpr, stop.gpr, sizeof(regs->gpr));
	*thread_pointer = stop.thread_pointer;
	return true;
}

FILE *open_maps(pid_t pid)
{
	return fdopen(open_file("maps", O_RDONLY), "r");
}
