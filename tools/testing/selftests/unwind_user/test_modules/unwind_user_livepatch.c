// SPDX-License-Identifier: GPL-2.0
/* Patches a function that unwind_user redirects, for coexistence_test. */
#include <linux/livepatch.h>
#include <linux/module.h>
#include <linux/perf_event.h>

static void no_user_callchain(struct perf_callchain_entry_ctx *context, struct pt_regs *regs)
{
}

static struct klp_func functions[] = {
	{ .old_name = "perf_callchain_user", .new_func = no_user_callchain },
	{}
};

static struct klp_object objects[] = {
	{ .funcs = functions },
	{}
};

static struct klp_patch patch = {
	.mod = THIS_MODULE,
	.objs = objects,
};

static int __init livepatch_init(void)
{
	return klp_enable_patch(&patch);
}
module_init(livepatch_init);

/* The kernel lets a patch go only once it is disabled, which undoes everything. */
static void __exit livepatch_exit(void)
{
}
module_exit(livepatch_exit);

MODULE_DESCRIPTION("A livepatch that conflicts with unwind_user");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
