// SPDX-License-Identifier: GPL-2.0
/*
 * perf stacks: sums a recording up by stack, for sframe-profile. It keeps no sample, and names each
 * place in the code once, so a long recording costs little more than a short one.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <internal/lib.h>
#include <libelf.h>
#include <linux/err.h>
#include <linux/time64.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "control.h"
#include "files.h"
#include "locations.h"
#include "off_cpu.h"
#include "output.h"
#include "profile.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/time-utils.h"
#include "util/tool.h"

/* A thread is sampled for a while after its exit, so the last ones are remembered. */
#define NR_EXITED		256
#define SAMPLES_PER_PROGRESS	4096
/* How much of the input file stays in memory behind the reader. */
#define INPUT_WINDOW		(16UL << 20)

static struct perf_session *session;
static const char *event_name;
static bool off_cpu, count_sleepers;
static struct evsel *chosen;
static u64 first_time, last_time, nr_samples, nr_lost;

static bool is_user_mapping(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_MMAP2 &&
	       (event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
}

static bool counts_switches(struct evsel *evsel)
{
	return evsel__match(evsel, SOFTWARE, SW_CONTEXT_SWITCHES) ||
	       evsel__name_is(evsel, "sched:sched_switch");
}

static bool is_candidate(struct evsel *evsel)
{
	if (event_name)
		return evsel__name_is(evsel, event_name);
	return evsel__has_callchain(evsel) && !evsel__is_dummy_event(evsel) &&
	       (!off_cpu || counts_switches(evsel));
}

static const char *objection(void)
{
	const struct perf_event_attr *attr;

	if (!chosen && event_name)
		return "The recording has no such event; perf evlist shows those that it has.";
	if (off_cpu && (!chosen || !counts_switches(chosen) || chosen->core.attr.freq ||
			chosen->core.attr.sample_period != 1 ||
			!perf_session__has_switch_events(session)))
		return "An off-CPU profile needs -e context-switches -c 1 --switch-events.";
	if (!chosen || !evsel__has_callchain(chosen))
		return "The recording has no call chains. Record with --call-graph sframe.";

	attr = &chosen->core.attr;
	if (attr->exclude_callchain_user &&
	    attr->sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK))
		return "The stacks of --call-graph dwarf and lbr are not read. Record with sframe.";
	return NULL;
}

/* The events of a pipe are known only once its first records have been read. */
static void choose_event(void)
{
	struct evsel *evsel;

	if (chosen)
		return;

	evlist__for_each_entry(session->evlist, evsel) {
		if (!chosen && is_candidate(evsel))
			chosen = evsel;
	}
	/* This is how sframe-profile --off-cpu records. */
	off_cpu |= chosen && evsel__match(chosen, SOFTWARE, SW_CONTEXT_SWITCHES) &&
		   chosen->core.attr.sample_period == 1 && perf_session__has_switch_events(session);
	if (objection()) {
		pr_err("%s\n", objection());
		exit(1);
	}
}

static void print_profile(u64 end)
{
	const struct perf_event_attr *attr = &chosen->core.attr;
	u64 period = attr->freq ? 0 : attr->sample_period;

	if (evsel__is_clock(chosen) && attr->freq && attr->sample_freq)
		period = NSEC_PER_SEC / attr->sample_freq;

	profile__print(&session->machines.host);
	output__begin("profile");
	output__text(evsel__name(chosen));
	output__text(off_cpu ? "off-cpu" : evsel__is_clock(chosen) ? "cpu" : "count");
	output__number(period);
	output__number(first_time ?: end);
	output__number(end);
	output__number(nr_lost);
	output__end();
	fflush(stdout);
	first_time = end;
	nr_lost = 0;
}

/*
 * Return: whether @time counts. The recording goes on for a moment past its end, so that the last
 * samples that count get their records.
 */
static bool advance_to(u64 time)
{
	u64 cut;

	if (control__end() && time > control__end())
		return false;
	if (!time || time == (u64)-1)
		return true;

	while ((cut = control__take_cut(time)))
		print_profile(cut);
	first_time = first_time ?: time;
	last_time = max(last_time, time);
	return true;
}

/* perf maps the whole file, which would all stay in this process's memory. */
static void release_input(u64 offset)
{
	static u64 released;

	/* Records of the other byte order are swapped where they are. */
	if (!session->one_mmap || session->header.needs_swap || perf_data__is_dir(session->data) ||
	    offset > session->one_mmap_size || offset < released + 2 * INPUT_WINDOW)
		return;

	released = round_down(offset - INPUT_WINDOW, page_size);
	madvise(session->one_mmap_addr, released, MADV_DONTNEED);
}

static void report_progress(const struct perf_sample *sample)
{
	if (naming.live || ++nr_samples % SAMPLES_PER_PROGRESS)
		return;

	release_input(sample->file_offset);
	if (perf_data__is_pipe(session->data))
		output__progress("samples", nr_samples, 0);
	else
		output__progress("samples", sample->file_offset, perf_data__size(session->data));
}

static int process_sample(const struct perf_tool *tool __maybe_unused, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	struct thread *thread;
	u32 stack;

	choose_event();
	if (!advance_to(sample->time))
		return 0;

	report_progress(sample);
	/* Task 0 is the idle CPU. */
	if (sample->evsel != chosen || !sample->callchain || !machine__is_host(machine) ||
	    (!sample->tid && (off_cpu || evsel__is_clock(chosen))))
		return 0;

	thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	if (!thread)
		return -ENOMEM;

	stack = profile__find_stack(thread, event, sample);
	if (!off_cpu)
		profile__count(stack, sample->period);
	else if (thread__comm_set(thread))
		off_cpu__sample(thread, stack, sample->time);
	thread__put(thread);
	return 0;
}

static int process_switch(const struct perf_tool *tool __maybe_unused, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	u16 misc = event->header.misc;
	struct thread *thread;

	choose_event();
	if (!advance_to(sample->time))
		return 0;

	thread = off_cpu && sample->tid ? machine__find_thread(machine, sample->pid, sample->tid) :
					  NULL;
	if (thread && thread__comm_set(thread)) {
		if (misc & PERF_RECORD_MISC_SWITCH_OUT)
			off_cpu__switch_out(thread, sample->time,
					    misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
		else
			off_cpu__switch_in(thread, sample->time);
	}
	thread__put(thread);
	return 0;
}

static int process_mmap(const struct perf_tool *tool __maybe_unused, union perf_event *event,
			struct perf_sample *sample, struct machine *machine)
{
	if (is_user_mapping(event))
		return locations__map(machine, &event->mmap2, sample);

	locations__forget(event->mmap.pid);
	return machine__process_event(machine, event, sample);
}

static int process_ksymbol(const struct perf_tool *tool, union perf_event *event,
			   struct perf_sample *sample, struct machine *machine)
{
	locations__forget(KERNEL_PID);
	return perf_event__process_ksymbol(tool, event, sample, machine);
}

static int process_fork(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine)
{
	locations__forget(event->fork.pid);
	return perf_event__process_fork(tool, event, sample, machine);
}

static int process_exit(const struct perf_tool *tool __maybe_unused, union perf_event *event,
			struct perf_sample *sample __maybe_unused, struct machine *machine)
{
	static struct thread *exited[NR_EXITED];
	static unsigned int nr;
	struct thread **oldest = &exited[nr++ % NR_EXITED], *successor = NULL;

	/* Its ID may have been given to another. */
	if (*oldest)
		successor = machine__find_thread(machine, -1, thread__tid(*oldest));
	if (successor && RC_CHK_EQUAL(successor, *oldest))
		machine__remove_thread(machine, *oldest);
	thread__put(successor);
	thread__put(*oldest);

	*oldest = machine__find_thread(machine, event->fork.pid, event->fork.tid);
	if (*oldest)
		off_cpu__exit(*oldest);
	return 0;
}

static int process_lost(const struct perf_tool *tool __maybe_unused, union perf_event *event,
			struct perf_sample *sample __maybe_unused,
			struct machine *machine __maybe_unused)
{
	nr_lost += event->lost.lost;
	return 0;
}

static int process_finished_init(const struct perf_tool *tool __maybe_unused,
				 struct perf_session *unused __maybe_unused,
				 union perf_event *event __maybe_unused)
{
	if (!naming.live)
		return 0;

	choose_event();
	first_time = rdclock();
	if (count_sleepers)
		off_cpu__note_sleepers(&session->machines.host, first_time);
	output__begin("started");
	output__end();
	fflush(stdout);
	return 0;
}

/* Sorting holds a record back for seconds while tables are made, and a process may not last. */
static void peek(const union perf_event *event)
{
	/* A pipe's records are read into a buffer. */
	struct perf_record_mmap2 *mmap = (void *)&event->mmap2;
	struct file *file;

	if (event->header.type == PERF_RECORD_FINISHED_ROUND)
		control__read();
	if (!is_user_mapping(event))
		return;

	files__stamp(mmap);
	file = files__get(files__add(mmap));
	if (file)
		file__hold(file, mmap->pid, mmap->start, mmap->start + mmap->len);
}

static void init_tool(struct perf_tool *tool)
{
	perf_tool__init(tool, /*ordered_events=*/true);
	tool->ordering_requires_timestamps = true;
	tool->cgroup_events = true;
	tool->no_warn = true;
	tool->sample = process_sample;
	tool->context_switch = process_switch;
	tool->mmap = process_mmap;
	tool->mmap2 = process_mmap;
	tool->ksymbol = process_ksymbol;
	tool->fork = process_fork;
	tool->exit = process_exit;
	tool->lost = process_lost;
	tool->finished_init = process_finished_init;
	tool->comm = perf_event__process_comm;
	tool->cgroup = perf_event__process_cgroup;
	tool->attr = perf_event__process_attr;
	tool->event_update = perf_event__process_event_update;
	tool->tracing_data = perf_event__process_tracing_data;
	tool->build_id = perf_event__process_build_id;
	tool->id_index = perf_event__process_id_index;
	tool->feature = perf_event__process_feature;
}

static void allow_many_files(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static int summarize(void)
{
	int error = symbol__init(perf_session__env(session)) ?:
		    perf_session__process_events(session);
	u64 end;

	if (error)
		return error;

	choose_event();
	control__read();
	end = max(last_time, control__end());
	end = max(end, first_time);
	if (off_cpu)
		off_cpu__finish(&session->machines.host, end);
	print_profile(end);
	return 0;
}

int cmd_stacks(int argc, const char **argv)
{
	static const char *const usage[] = { "perf stacks [<options>]", NULL };
	struct perf_data data = { .mode = PERF_DATA_MODE_READ };
	struct perf_tool tool = {};
	int control = -1, error;
	const struct option options[] = {
		OPT_STRING('i', "input", &data.path, "file", "the recording"),
		OPT_STRING('e', "event", &event_name, "event", "instead of the first with stacks"),
		OPT_BOOLEAN('f', "force", &data.force, "whoever owns the file"),
		OPT_BOOLEAN(0, "inline", &naming.inlines, "with inlined functions and lines"),
		OPT_BOOLEAN(0, "off-cpu", &off_cpu, "weigh stacks by the time blocked"),
		OPT_BOOLEAN(0, "sleepers", &count_sleepers, "count threads asleep from the start"),
		OPT_INTEGER(0, "control", &control, "commands about a recording that is under way"),
		OPT_END()
	};

	if (parse_options(argc, argv, options, usage, 0) || !data.path)
		usage_with_options(usage, options);

	naming.live = control >= 0;
	if (naming.live && control__open(control))
		return -errno;

	elf_version(EV_CURRENT);
	allow_many_files();
	off_cpu__init();
	init_tool(&tool);
	session = perf_session__new(&data, &tool);
	if (IS_ERR(session))
		return PTR_ERR(session);

	session->peek = naming.live && perf_data__is_pipe(&data) ? peek : NULL;
	error = summarize();
	perf_session__delete(session);
	return error;
}
