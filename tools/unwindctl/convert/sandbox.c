// SPDX-License-Identifier: GPL-2.0
/*
 * Confines the helper. Nothing here needs a capability, or a permission that SELinux
 * withholds from a program that the kernel has started.
 */
#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <unwind_user/helper.h>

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
	/* libelf checks that the descriptor is open. */
	{ SCMP_SYS(fcntl), 2, { INT_IS(0, STDIN_FILENO), INT_IS(1, F_GETFD) } },
	{ SCMP_SYS(write), 1, { INT_IS(0, STDOUT_FILENO) } },
	{ SCMP_SYS(write), 1, { INT_IS(0, STDERR_FILENO) } },
	{ SCMP_SYS(ioctl), 2, { INT_IS(0, STDOUT_FILENO), INT_IS(1, UW_HELPER_NEXT_FILE) } },
	/* Shared memory outlasts a partial munmap(), and so would get past RLIMIT_AS. */
	{ SCMP_SYS(mmap), 2, { BITS_ARE(2, PROT_EXEC, 0),
			       BITS_ARE(3, MAP_TYPE | MAP_ANONYMOUS | MAP_HUGETLB,
					MAP_PRIVATE | MAP_ANONYMOUS) } },
	{ .number = SCMP_SYS(mremap) },
	{ .number = SCMP_SYS(munmap) },
	{ .number = SCMP_SYS(brk) },
	/* qsort() asks how much memory there is. */
	{ .number = SCMP_SYS(sysinfo) },
	{ .number = SCMP_SYS(exit_group) },
};

/*
 * Stands in for libc's fstat(), in libelf too. glibc 2.33 to 2.38 would call newfstatat(),
 * which has to be refused: a filter cannot see its path, so it could inspect any file.
 */
int fstat_by_descriptor(int fd, struct stat *status) __asm__("fstat");
int fstat_by_descriptor(int fd, struct stat *status)
{
	return syscall(SYS_fstat, fd, status);
}

/* The same, by the name that it has with 64-bit file offsets. */
int fstat64_by_descriptor(int fd, struct stat *status) __asm__("fstat64");
int fstat64_by_descriptor(int fd, struct stat *status)
{
	return syscall(SYS_fstat, fd, status);
}

static bool forbid_privilege(struct error *error)
{
	if (!getuid() || !geteuid())
		return fail(error, "the helper must not run as root");
	if (prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L) || prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L))
		return fail(error, "cannot give up privilege: %s", strerror(errno));
	return true;
}

/* Soft limits are enough, since seccomp forbids raising them. A lower limit is kept. */
static bool set_limits(struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		struct rlimit limit;

		if (getrlimit(limits[i].resource, &limit))
			return fail(error, "cannot read a resource limit: %s", strerror(errno));

		limit.rlim_cur = min(limit.rlim_cur, limits[i].value);
		if (setrlimit(limits[i].resource, &limit))
			return fail(error, "cannot set a resource limit: %s", strerror(errno));
	}
	return true;
}

/* Other system calls get ENOSYS, so that a newer libc falls back as on an old kernel. */
static bool filter_calls(struct error *error)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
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

/* After a failure, the process must not read its input. */
bool sandbox_enter(struct error *error)
{
	return forbid_privilege(error) && set_limits(error) && filter_calls(error);
}
