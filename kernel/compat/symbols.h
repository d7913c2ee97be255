/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All access to unexported kernel symbols goes through this header.
 *
 * Few of these functions start with an ENDBR instruction, so to call one through
 * a pointer would crash a CPU that tracks indirect branches. They are reached by
 * static calls, which x86 patches into direct ones.
 */
#ifndef _UNWIND_USER_SYMBOLS_H
#define _UNWIND_USER_SYMBOLS_H

#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/kallsyms.h>
#include <linux/perf_event.h>
#include <linux/static_call.h>
#include <linux/task_work.h>

/* The first is kallsyms_lookup_name(). The second also logs a name that is missing. */
unsigned long uw_lookup_name(const char *name);
unsigned long uw_find_symbol(const char *name);

/* A static call of the type of the kernel's function @name. */
#define UW_DEFINE_FUNCTION(name)	DEFINE_STATIC_CALL_NULL(uw_kernel_##name, name)
#define UW_DECLARE_FUNCTION(name)	DECLARE_STATIC_CALL(uw_kernel_##name, name)
#define uw_kernel(name)			static_call(uw_kernel_##name)

#define uw_bind_function(name, address) ({				\
	typeof(name) *__function = (void *)(address);			\
									\
	if (__function)							\
		static_call_update(uw_kernel_##name, __function);	\
	__function ? 0 : -ENOENT;					\
})

/* Both return 0, or -ENOENT after they have logged the name. */
#define uw_find_function(name)		uw_bind_function(name, uw_find_symbol(#name))
#define uw_find_variable(pointer, name)	\
	(((pointer) = (void *)uw_find_symbol(#name)) ? 0 : -ENOENT)

/* Without KALLSYMS_ALL only functions have names, and argument_probe.h must find variables. */
#define UW_VARIABLES_HAVE_NAMES	IS_ENABLED(CONFIG_KALLSYMS_ALL)

/* No header for modules declares these; only their types are used. */
struct perf_callchain_entry *perf_callchain(struct perf_event *event, struct pt_regs *regs);
int perf_copy_attr(struct perf_event_attr __user *uattr, struct perf_event_attr *attr);
long perf_ioctl(struct file *file, unsigned int command, unsigned long argument);
void perf_iterate_sb(void (*output)(struct perf_event *event, void *data), void *data,
		     struct perf_event_context *task_ctx);

UW_DECLARE_FUNCTION(ftrace_location);
UW_DECLARE_FUNCTION(get_callchain_entry);
UW_DECLARE_FUNCTION(put_callchain_entry);
UW_DECLARE_FUNCTION(task_call_func);
UW_DECLARE_FUNCTION(task_work_add);
UW_DECLARE_FUNCTION(task_work_cancel_match);

/* Task work that outlives the module: an exported function that ignores its arguments. */
#define uw_idle_work	((task_work_func_t)(void *)noop_fsync)

/* Whether a perf event or a BPF program that collects stacks exists. */
bool uw_callchain_users_exist(void);

int uw_symbols_init(void);

#endif /* _UNWIND_USER_SYMBOLS_H */
