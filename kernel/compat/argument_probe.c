// SPDX-License-Identifier: GPL-2.0
/* For kernels without CONFIG_KALLSYMS_ALL. Only the task that loads the module comes here. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/fs.h>
#include <linux/kprobes.h>
#include <linux/sysctl.h>

#include <asm/unwind_user_hooks.h>

#include "witness.h"

static struct {
	struct kprobe probe;
	struct task_struct *task;
	unsigned int nr_calls;
	void *argument;
} witness;

static int on_call(struct kprobe *probe, struct pt_regs *regs)
{
	if (current == READ_ONCE(witness.task)) {
		witness.argument = (void *)regs_get_kernel_argument(regs, 0);
		witness.nr_calls++;
	}
	return 0;
}

bool __init uw_witness_begin(const char *function)
{
	int error;

	witness.probe = (struct kprobe){ .symbol_name = function, .pre_handler = on_call };
	witness.nr_calls = 0;
	error = register_kprobe(&witness.probe);
	if (error)
		pr_err("this kernel is not supported: cannot probe %s: error %d\n", function,
		       error);
	else
		WRITE_ONCE(witness.task, current);
	return !error;
}

void * __init uw_witness_end(void)
{
	WRITE_ONCE(witness.task, NULL);
	unregister_kprobe(&witness.probe);
	if (witness.nr_calls == 1 && !witness.probe.nmissed)
		return witness.argument;

	pr_err("saw %u calls of %s, not one; are kprobes switched off in debugfs?\n",
	       witness.nr_calls, witness.probe.symbol_name);
	return NULL;
}

int * __init uw_witness_sysctl(const char *handler, const char *path)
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
	table = uw_witness(handler, kernel_read(file, text, sizeof(text), &position));
	filp_close(file, NULL);
	return table && !strcmp(table->procname, kbasename(path)) ? table->data : NULL;
}
