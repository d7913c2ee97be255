// SPDX-License-Identifier: GPL-2.0
/* Finds variables by kprobe, for kernels without CONFIG_KALLSYMS_ALL. Used only at load time. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/fs.h>
#include <linux/kprobes.h>
#include <linux/sysctl.h>

#include <asm/unwind_user_hooks.h>

#include "argument_probe.h"

static struct {
	struct kprobe probe;
	struct task_struct *task;
	unsigned int nr_calls;
	void *argument;
} state;

static int on_call(struct kprobe *probe, struct pt_regs *regs)
{
	if (current == READ_ONCE(state.task)) {
		state.argument = (void *)regs_get_kernel_argument(regs, 0);
		state.nr_calls++;
	}
	return 0;
}

bool __init uw_argument_probe_begin(const char *function)
{
	int error;

	state.probe = (struct kprobe){ .symbol_name = function, .pre_handler = on_call };
	state.nr_calls = 0;
	error = register_kprobe(&state.probe);
	if (error)
		pr_err("this kernel is not supported: cannot probe %s: error %d\n", function,
		       error);
	else
		WRITE_ONCE(state.task, current);
	return !error;
}

void * __init uw_argument_probe_end(void)
{
	WRITE_ONCE(state.task, NULL);
	unregister_kprobe(&state.probe);
	if (state.nr_calls == 1 && !state.probe.nmissed)
		return state.argument;

	pr_err("saw %u calls of %s, not one; are kprobes switched off in debugfs?\n",
	       state.nr_calls, state.probe.symbol_name);
	return NULL;
}

int * __init uw_find_sysctl(const char *handler, const char *path)
{
	struct file *file = filp_open(path, O_RDONLY, 0);
	const struct ctl_table *table;
	loff_t position = 0;
	char text[16];

	if (IS_ERR(file)) {
		pr_err("cannot open %s: error %ld\n", path, PTR_ERR(file));
		return NULL;
	}

	/* The handler gets the kernel's own entry, which is never freed. */
	table = uw_first_argument_of(handler, kernel_read(file, text, sizeof(text), &position));
	filp_close(file, NULL);
	return table && !strcmp(table->procname, kbasename(path)) ? table->data : NULL;
}
