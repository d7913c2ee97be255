// SPDX-License-Identifier: GPL-2.0
/* Samples by the cycle counter of each kind of core. On x86-64 they come in NMIs. */
#include <glob.h>
#include <libgen.h>
#include <sched.h>
#include <stdio.h>

#include "checks.h"
#include "inspect/text_file.h"

/* Only the PMUs of cores have this file, and on x86-64 only those of hybrid CPUs. */
#define CORE_PMUS	"/sys/bus/event_source/devices/*/cpus"
#define PMU_TYPE_SHIFT	32
#define MAX_PRECISE_IP	3
/* A fixed period, since a frequency above kernel.perf_event_max_sample_rate is refused. */
#define PERIOD_CYCLES	4000037

/* Where all cores have the same PMU, @name is NULL and @type is 0. */
struct pmu {
	const char *name;
	u64 type;
	int cpu;
};

enum {
	/* Before Linux 6.6, arm64 takes no PMU in the config, and chooses by the CPU. */
	WITHOUT_PMU_TYPE	= 1,
	/* Apple's PMU demands this, and AMD's IBS refuses it. */
	EXCLUDE_GUEST		= 2,
	NR_FORMS		= 4
};

static struct perf_event_attr cycles_event(const struct pmu *pmu, unsigned int form,
					   unsigned int precise_ip)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES |
			  (form & WITHOUT_PMU_TYPE ? 0 : pmu->type << PMU_TYPE_SHIFT),
		.sample_period = PERIOD_CYCLES,
		.exclude_guest = !!(form & EXCLUDE_GUEST),
		.precise_ip = precise_ip,
	};
}

static void check_event(struct report *report, struct workload *workload, const struct pmu *pmu,
			bool precise, bool deferred)
{
	struct perf_event_attr events[MAX_PRECISE_IP * NR_FORMS];
	char name[80];
	struct sampling sampling = {
		.name = name,
		.events = events,
		.action = CHAIN_SPIN,
		.cpu = pmu->cpu,
		.deferred = deferred,
		.hardware = true,
	};

	/* The most precise first, as perf chooses. */
	for (int level = precise ? MAX_PRECISE_IP : 0; level >= precise; level--) {
		for (unsigned int form = 0; form < NR_FORMS; form++)
			events[sampling.nr_events++] = cycles_event(pmu, form, level);
	}

	snprintf(name, sizeof(name), "%.48s%scycles%s %s", pmu->name ?: "", pmu->name ? "/" : "",
		 precise ? ":P" : "", deferred ? "deferred" : "immediate");
	check_sampling(report, workload, &sampling);
}

static void check_pmu(struct report *report, struct workload *workload, const struct pmu *pmu)
{
	for (int precise = 0; precise <= 1; precise++) {
		check_event(report, workload, pmu, precise, true);
		check_event(report, workload, pmu, precise, false);
	}
}

/* Return: a CPU of @list, such as "0-3,8", that this process may use; or ANY_CPU. */
static int usable_cpu(char *list)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return ANY_CPU;

	while (list) {
		unsigned int first, last;
		int nr = sscanf(strsep(&list, ","), "%u-%u", &first, &last);

		if (nr < 1)
			continue;
		for (unsigned int cpu = first; cpu <= (nr == 2 ? last : first); cpu++) {
			if (cpu < CPU_SETSIZE && CPU_ISSET(cpu, &allowed))
				return cpu;
		}
	}
	return ANY_CPU;
}

static void check_one_of_several(struct report *report, struct workload *workload,
				 char *directory)
{
	char *cpus = text_file_read(directory, "cpus"), *type = text_file_read(directory, "type");
	const struct pmu pmu = {
		.name = basename(directory),
		.type = type ? strtoul(type, NULL, 10) : 0,
		.cpu = usable_cpu(cpus),
	};

	if (pmu.cpu == ANY_CPU)
		report_skipped(report, pmu.name, "this process may run on none of this PMU's CPUs");
	else
		check_pmu(report, workload, &pmu);
	free(cpus);
	free(type);
}

void check_cycles(struct report *report, struct workload *workload)
{
	glob_t found = {};

	if (glob(CORE_PMUS, 0, NULL, &found) || found.gl_pathc == 1) {
		check_pmu(report, workload, &(struct pmu){ .cpu = ANY_CPU });
	} else {
		for (size_t i = 0; i < found.gl_pathc; i++)
			check_one_of_several(report, workload, dirname(found.gl_pathv[i]));
	}
	globfree(&found);
}
