// SPDX-License-Identifier: GPL-2.0
/* What happens to the machine meanwhile. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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
	REQUIRE(!write_text("1", "%s/cgroup.freeze", storm_cgroup));
	REQUIRE(EVENTUALLY(strstr(read_text("%s/cgroup.events", storm_cgroup), "frozen 1")));
	REQUIRE(!write_text("0", "%s/cgroup.freeze", storm_cgroup));
	return 1;
}

/* s390x can neither suspend nor hibernate. */
#ifndef __s390x__
static unsigned long freeze_system(void)
{
	int error = freeze_and_thaw();

	/* The kernel gives a helper five seconds for its exec, which a slow guest may miss. */
	REQUIRE(!error || error == EAGAIN);
	return !error;
}
#endif

/* Stacks go to swap, and inodes take their marks with them. */
static unsigned long reclaim(void)
{
	write_text("64M", "%s/memory.reclaim", storm_cgroup);
	return !write_text("2", "/proc/sys/vm/drop_caches");
}

/* Of the storms' cgroup, and now and then of the machine. */
static unsigned long run_out_of_memory(void)
{
	static unsigned int turn;
	bool of_machine = ++turn % 4 == 0;
	pid_t pid = fork_bound();
	int status;

	if (!pid) {
		REQUIRE(!write_text("1000", "/proc/self/oom_score_adj"));
		REQUIRE(of_machine || !write_text("0", "%s/cgroup.procs", storm_cgroup));
		/* Or the guest thrashes for minutes before anything is killed. */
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

const struct activity upheavals[] = {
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

void upheavals_set_up(void)
{
	module_load("zram");
	REQUIRE(!system("echo 64M >/sys/block/zram0/disksize && mkswap -q " SWAP_DEVICE));
	REQUIRE(!swapon(SWAP_DEVICE, 0) && !write_text("48M", "%s/memory.max", storm_cgroup));
}

void upheavals_undo(void)
{
	settings_restore();
	REQUIRE(!swapoff(SWAP_DEVICE));
	module_unload("zram");
}
