/* SPDX-License-Identifier: GPL-2.0 */
/* Files, processes and settings. Whatever cannot be set up ends the test as a failure. */
#ifndef SELFTEST_SYSTEM_H
#define SELFTEST_SYSTEM_H

#include <err.h>
#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>

/* Keeps a function's frame, whatever the compiler knows of its callers. */
#define own_frame	__attribute__((noipa))

#define REQUIRE(condition) \
	((condition) ? (void)0 : err(1, "%s:%d: %s", __FILE__, __LINE__, #condition))

/* Polls until @condition holds. It times out so that a failure is reported with its line. */
#define EVENTUALLY(condition) ({				\
	unsigned int polls = 0;					\
	bool met;						\
								\
	do {							\
		met = (condition);				\
	} while (!met && pause_before_poll(++polls));		\
	met;							\
})

bool pause_before_poll(unsigned int polls);

/* Returns 0 or an errno. */
int write_text(const char *text, const char *path_format, ...);
/* The text is valid until the next call. */
const char *read_text(const char *format, ...);
void *map_anonymous(size_t size, int protection, int flags);

void move_to_cpu(int cpu);
/* Each CPU has its own rule cache, so this makes sure that a repeated walk meets it. */
void stay_on_this_cpu(void);
void become_tester(void);
void become_user(uid_t uid);
/* Mounts that the process makes from now on are its own. */
void use_private_mounts(void);
/* Moves the process to a new cgroup with the memory controller, and returns its path. */
const char *enter_cgroup(const char *name);
bool is_asleep(pid_t pid);
bool exits_cleanly(pid_t pid);
/* As fork(), but the child dies with its parent. */
pid_t fork_bound(void);
void kill_and_reap(pid_t pid);
/* Freezes and thaws all tasks. Returns 0 or an errno: EBUSY if one does not freeze. */
int freeze_and_thaw(void);

/* Writes to a sysctl or a parameter. Any process of the test may undo all such writes. */
void setting_change(const char *path, const char *value);
void settings_restore(void);

#endif /* SELFTEST_SYSTEM_H */
