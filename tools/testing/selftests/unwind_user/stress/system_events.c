// SPDX-License-Identifier: GPL-2.0
/* System events during the stress: CPU hotplug, freezers, reclaim and failing allocations. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/swap.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../lib/faults.h"
#include "../lib/module.h"
#include "../lib/system.h"
#include "stress.h"

#define CPU_ONLINE	"/sys/devices/system/cpu/cpu%d/online"
#define SWAP_DEVICE	"/dev/zram0"

static unsigned long replug_cpu(void)
{
	int cpu = 1 + random() % (get_nprocs_conf() - 1);

	if (write_text("0", CPU_ONLINE, cpu))
		return 0;
	usleep(200000);
	REQUIRE(EVENTUALLY(!write_text("1", CPU_ONLINE, cpu)));
	return 1;
}

static unsigned long freeze_cgroup(void)
{
	REQUIRE(!write_text("1", "%s/cgroup.freeze", workload_cgroup));
	REQUIRE(EVENTUALLY(strstr(read_text("%s/cgroup.events", workload_cgroup), "frozen 1")));
	REQUIRE(!write_text("0", "%s/cgroup.freeze", workload_cgroup));
	return 1;
}

static int lock_freezer(int operation)
{
	int fd = open("/tmp/stress-freezer", O_RDONLY | O_CREAT | O_CLOEXEC, 0600);

	REQUIRE(fd >= 0 && !flock(fd, operation));
	return fd;
}

void hold_off_freezer(void)
{
	lock_freezer(LOCK_SH);
}

/* s390x can neither suspend nor hibernate. */
#ifndef __s390x__
static unsigned long freeze_system(void)
{
	int lock = lock_freezer(LOCK_EX), error = freeze_and_thaw();

	close(lock);

	/* The console's log level hides which task refused. */
	if (error == EBUSY)
		system("dmesg | grep -A 60 'refusing to freeze' | sed 's/^/# /'");
	/* The kernel gives a helper five seconds for its exec, which a slow guest may miss. */
	REQUIRE(!error || error == EAGAIN);
	return !error;
}
#endif

/* Swaps stacks out, and evicts inodes together with the module's marks on them. */
static unsigned long reclaim(void)
{
	write_text("64M", "%s/memory.reclaim", workload_cgroup);
	return !write_text("2", "/proc/sys/vm/drop_caches");
}

/* Exhausts the memory of the workloads' cgroup, and every fourth time that of the machine. */
static unsigned long run_out_of_memory(void)
{
	static unsigned int turn;
	bool of_machine = ++turn % 4 == 0;
	pid_t pid = fork_bound();
	int status;

	if (!pid) {
		REQUIRE(!write_text("1000", "/proc/self/oom_score_adj"));
		REQUIRE(of_machine || !write_text("0", "%s/cgroup.procs", workload_cgroup));
		/* Without priority and locked pages, the guest thrashes for minutes first. */
		REQUIRE(!setpriority(PRIO_PROCESS, 0, -20) && !mlockall(MCL_CURRENT | MCL_FUTURE));
		for (;;)
			map_anonymous(256 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE);
	}
	return waitpid(pid, &status, 0) == pid && WIFSIGNALED(status);
}

static unsigned long fail_allocations(void)
{
	faults_at_random(10);
	sleep(3);
	return faults_stop();
}

const struct activity system_events[] = {
	{ "CPU hotplug", replug_cpu, 5000 },
	{ "cgroup freezer", freeze_cgroup, 5000 },
#ifndef __s390x__
	{ "system freezer", freeze_system, 15000 },
#endif
	{ "reclaim", reclaim, 5000 },
	{ "out of memory", run_out_of_memory, 20000 },
	{}
};

const struct activity injections[] = {
	{ "failed allocations", fail_allocations, 6000 },
	{}
};

void system_events_set_up(void)
{
	module_load("zram");
	REQUIRE(!system("echo 64M >/sys/block/zram0/disksize && mkswap -q " SWAP_DEVICE));
	REQUIRE(!swapon(SWAP_DEVICE, 0) && !write_text("48M", "%s/memory.max", workload_cgroup));
}

void system_events_undo(void)
{
	REQUIRE(!swapoff(SWAP_DEVICE));
	module_unload("zram");
}
