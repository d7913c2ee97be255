// SPDX-License-Identifier: GPL-2.0
/* Samples that arrive as a PMU's do: in an NMI, at any instruction of user or kernel code. */
#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define SEND_NMI	"/sys/module/unwind_user_nmi/parameters/send"
#define SENDER_CPU	0
#define RECEIVER_CPU	1
#define ENOUGH		100
#define ENOUGH_IN_ENTRY	10
#define MAX_NMIS	200000

/* Written by the thread that receives the NMIs. */
static struct {
	pid_t tid;
	bool stop;
	struct stack callers;
	unsigned long return_address[2];
} receiver;

code_label after_first_syscall, after_second_syscall;

static bool should_stop(void)
{
	return __atomic_load_n(&receiver.stop, __ATOMIC_RELAXED);
}

static own_frame void *spin(void *unused)
{
	pid_t tid = gettid();

	move_to_cpu(RECEIVER_CPU);
	stack_of_callers(&receiver.callers);
	__atomic_store_n(&receiver.tid, tid, __ATOMIC_RELEASE);
	while (!should_stop())
		;
	return NULL;
}

/* These two have their return addresses in the same place, so stale registers mix them up. */
static own_frame void first_syscall(void)
{
	receiver.return_address[0] = (unsigned long)__builtin_return_address(0);
	INLINE_SYSCALL("after_first_syscall:", SYS_getuid, 0L, 0L, 0L);
}

static own_frame void second_syscall(void)
{
	receiver.return_address[1] = (unsigned long)__builtin_return_address(0);
	INLINE_SYSCALL("after_second_syscall:", SYS_getgid, 0L, 0L, 0L);
}

static own_frame void *alternate(void *unused)
{
	pid_t tid = gettid();

	move_to_cpu(RECEIVER_CPU);
	while (!should_stop()) {
		first_syscall();
		second_syscall();
		__atomic_store_n(&receiver.tid, tid, __ATOMIC_RELEASE);
	}
	return NULL;
}

FIXTURE(nmi) {
	pthread_t thread;
	struct recorder *recorder;
};

FIXTURE_VARIANT(nmi) {
	bool deferred;
};

FIXTURE_VARIANT_ADD(nmi, deferred) { true };
FIXTURE_VARIANT_ADD(nmi, immediate) { false };

FIXTURE_SETUP(nmi)
{
	char command[128];

	sprintf(command, "modprobe unwind_user_nmi perf_sw_event_address=%lu",
		kernel_symbol("__perf_sw_event"));
	ASSERT_EQ(0, system(command));
	move_to_cpu(SENDER_CPU);
}

FIXTURE_TEARDOWN_PARENT(nmi)
{
	module_unload("unwind_user_nmi");
}

static void start_receiver(FIXTURE_DATA(nmi) * self, void *(*function)(void *), bool deferred)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_EMULATION_FAULTS);

	REQUIRE(!pthread_create(&self->thread, NULL, function, NULL));
	REQUIRE(EVENTUALLY(__atomic_load_n(&receiver.tid, __ATOMIC_ACQUIRE)));
	self->recorder = recorder_open(in_style(attr, deferred), receiver.tid);
	module_load_own_tables();
}

/* Return: the sample, or NULL if the NMI met another task. */
static const struct record *send_nmi(struct recorder *recorder)
{
	recorder_forget(recorder);
	REQUIRE(!write_text("1", SEND_NMI));
	if (!recorder_read(recorder))
		return NULL;

	while (recorder_orphans(recorder))
		recorder_read(recorder);
	return recorder->samples.at[0];
}

TEST_F(nmi, from_user_mode)
{
	unsigned int sent, seen = 0;

	start_receiver(self, spin, variant->deferred);
	for (sent = 0; seen < ENOUGH && sent < MAX_NMIS; sent++) {
		const struct record *sample = send_nmi(self->recorder);

		if (!sample || sample->nr_kernel_frames)
			continue;

		ASSERT_EQ(variant->deferred, sample->deferred);
		ASSERT_TRUE(stack_ends_with(sample->user, &receiver.callers));
		ASSERT_EQ(receiver.callers.nr + 1, sample->user->nr);
		ASSERT_EQ(sample->address, sample->user->ips[0]);
		seen++;
	}
	EXPECT_EQ(ENOUGH, seen);
}

TEST_F(nmi, before_the_user_registers_are_saved)
{
	unsigned long entry = kernel_symbol("entry_SYSCALL_64");
	unsigned long saving = kernel_symbol("entry_SYSCALL_64_after_hwframe");
	code_label *const ips[] = { after_first_syscall, after_second_syscall };
	unsigned int sent, i, early = 0, checked = 0;

	start_receiver(self, alternate, variant->deferred);
	for (sent = 0; (early < ENOUGH_IN_ENTRY || checked < ENOUGH) && sent < MAX_NMIS; sent++) {
		const struct record *sample = send_nmi(self->recorder);

		if (!sample)
			continue;

		early += sample->address >= entry && sample->address < saving;
		for (i = 0; i < ARRAY_SIZE(ips); i++) {
			if (!sample->user->nr || sample->user->ips[0] != (unsigned long)ips[i])
				continue;
			ASSERT_LT(1, sample->user->nr);
			ASSERT_EQ(receiver.return_address[i], sample->user->ips[1]);
			checked++;
		}
	}
	EXPECT_LE(ENOUGH_IN_ENTRY, early);
	EXPECT_LE(ENOUGH, checked);
}

static bool last_sample_has_stack(struct recorder *recorder)
{
	unsigned int nr = recorder_read(recorder);

	return nr && recorder->samples.at[nr - 1]->user;
}

/* The breakpoint is an NMI, and lies past the tracepoint at which stacks are delivered. */
static bool gets_off_cpu_stack(const char *program)
{
	unsigned long sched_out = kernel_symbol("__perf_event_task_sched_out");
	struct recorder *recorder;
	struct target target;
	bool right;

	target_fork(&target, program, NULL);
	recorder = recorder_open(from_exec(breakpoint_event(sched_out)), target.pid);
	target_advance(&target);
	right = EVENTUALLY(last_sample_has_stack(recorder)) &&
		stack_equals(recorder->samples.at[recorder->samples.nr - 1]->user, &target.truth);
	target_finish(&target);
	return right;
}

TEST(late_in_the_switch_to_sleep)
{
	const char *program = fresh_copy("./target", NULL);

	/* Without a table, and then with it. */
	EXPECT_TRUE(gets_off_cpu_stack(program));
	EXPECT_TRUE(gets_off_cpu_stack(program));
}

TEST_HARNESS_MAIN
