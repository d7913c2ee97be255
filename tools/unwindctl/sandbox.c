// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sandbox.h"

/* Only the low half of a register is defined for an int. */
#define INT_IS(argument, value)	{ argument, SCMP_CMP_MASKED_EQ, U32_MAX, value }
#define BITS_ARE(argument, mask, value)	{ argument, SCMP_CMP_MASKED_EQ, mask, value }

static const struct {
	int resource;
	rlim_t value;
} limits[] = {
	{ RLIMIT_AS, 1UL << 30 },
	{ RLIMIT_CPU, 60 },
	{ RLIMIT_CORE, 0 },
	{ RLIMIT_NOFILE, 0 },
	{ RLIMIT_NPROC, 0 },
};

static const struct {
	int number;
	unsigned int nr_conditions;
	struct scmp_arg_cmp conditions[2];
} allowed_calls[] = {
	{ SCMP_SYS(pread64), 1, { INT_IS(0, STDIN_FILENO) } },
	{ SCMP_SYS(fstat), 1, { INT_IS(0, STDIN_FILENO) } },
	/* glibc 2.33 to 2.38 make fstat() of this. */
	{ SCMP_SYS(newfstatat), 2, { INT_IS(0, STDIN_FILENO), INT_IS(3, AT_EMPTY_PATH) } },
	/* libelf checks that the descriptor is open. */
	{ SCMP_SYS(fcntl), 2, { INT_IS(0, STDIN_FILENO), INT_IS(1, F_GETFD) } },
	{ SCMP_SYS(write), 1, { INT_IS(0, STDOUT_FILENO) } },
	{ SCMP_SYS(write), 1, { INT_IS(0, STDERR_FILENO) } },
	/* Shared memory outlasts a partial munmap(), and so would get past RLIMIT_AS. */
	{ SCMP_SYS(mmap), 2, { BITS_ARE(2, PROT_EXEC, 0),
			       BITS_ARE(3, MAP_TYPE | MAP_ANONYMOUS | MAP_HUGETLB,
					MAP_PRIVATE | MAP_ANONYMOUS) } },
	{ .number = SCMP_SYS(mremap) },
	{ .number = SCMP_SYS(munmap) },
	{ .number = SCMP_SYS(brk) },
	{ .number = SCMP_SYS(getrandom) },
	/* qsort() asks how much memory there is. */
	{ .number = SCMP_SYS(sysinfo) },
	{ .number = SCMP_SYS(exit_group) },
};

/*
 * A filter cannot see the path of newfstatat(), so there must be nothing to find. This
 * directory needs no setting up, and has only the process's own descriptors in it.
 */
static bool hide_files(struct error *error)
{
	return (!chroot("/proc/self/fdinfo") && !chdir("/")) ||
	       fail(error, "cannot change root to /proc/self/fdinfo: %s", strerror(errno));
}

/* A change of uid leaves the inheritable capabilities, and with some securebits all of them. */
static int drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	return syscall(SYS_capset, &header, none);
}

static bool drop_privilege(uid_t uid, struct error *error)
{
	if (setgroups(0, NULL) || setresgid(uid, uid, uid) || setresuid(uid, uid, uid) ||
	    drop_capabilities())
		return fail(error, "cannot become uid %u: %s", uid, strerror(errno));

	/* In this order, since a change of uid resets the dumpable flag. */
	if (prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L))
		return fail(error, "cannot give up privilege: %s", strerror(errno));
	return true;
}

/* A lower limit, from whoever started the process, stays. */
static bool set_limits(struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		struct rlimit limit;

		if (getrlimit(limits[i].resource, &limit))
			return fail(error, "cannot read a resource limit: %s", strerror(errno));

		limit.rlim_cur = min(limit.rlim_cur, limits[i].value);
		limit.rlim_max = limit.rlim_cur;
		if (setrlimit(limits[i].resource, &limit))
			return fail(error, "cannot set a resource limit: %s", strerror(errno));
	}
	return true;
}

static bool filter_calls(struct error *error)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
	int result = 0;

	if (!filter)
		return fail(error, "cannot enter seccomp: the kernel lacks its filters");

	for (size_t i = 0; i < ARRAY_SIZE(allowed_calls) && !result; i++)
		result = seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, allowed_calls[i].number,
						allowed_calls[i].nr_conditions,
						allowed_calls[i].conditions);
	if (!result)
		result = seccomp_load(filter);
	seccomp_release(filter);
	return !result || fail(error, "cannot enter seccomp: %s", strerror(-result));
}

/* @uid is also the gid. After a failure, the process must not read its input. */
bool sandbox_enter(uid_t uid, struct error *error)
{
	return hide_files(error) && drop_privilege(uid, error) && set_limits(error) &&
	       filter_calls(error);
}
