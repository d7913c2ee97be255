// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for btf.c on a kernel without BTF, such as Debian 12's for s390x. Only the layouts of
 * Linux 6.1 are known; they are verified against the function pointers in a live object.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/version.h>

#include "btf.h"
#include "symbols.h"

#define WORD	sizeof(long)

/* @function is what the member points to in the "stacktrace" command and its callbacks. */
struct known_member {
	const char *structure;
	const char *name;
	struct uw_member member;
	const char *function;
};

static const struct known_member known[] __initconst = {
	{ "event_trigger_data", "count", { 0, WORD, -1 } },
	{ "event_trigger_data", "filter_str", { 40, WORD, -1 } },
	{ "event_trigger_data", "private_data", { 48, WORD, -1 } },
	{ "event_command", "list", { 0, 2 * WORD, -1 } },
	{ "event_command", "name", { 16, WORD, -1 } },
	{ "event_command", "trigger_type", { 24, sizeof(int), -1 } },
	{ "event_command", "reg", { 40, WORD, 3 }, "register_trigger" },
	{ "event_command", "get_trigger_ops", { 72, WORD, 2 }, "stacktrace_get_trigger_ops" },
	{ "event_trigger_ops", "trigger", { 0, WORD, 4 }, "stacktrace_trigger" },
	{ "event_trigger_ops", "free", { 16, WORD, 1 }, "event_trigger_free" },
	{ "event_trigger_ops", "print", { 24, WORD, 2 }, "stacktrace_trigger_print" },
};

/* Each structure that is copied ends with the last member that is listed for it. */
size_t __init uw_btf_size(const char *structure, const void *object)
{
	const struct known_member *entry;
	size_t size = 0;

	for (entry = known; entry < known + ARRAY_SIZE(known); entry++) {
		if (strcmp(entry->structure, structure))
			continue;
		if (entry->function && uw_find_symbol(entry->function) !=
				       uw_member_of(object, entry->member, unsigned long)) {
			pr_warn("this kernel's %s has no %s in the known place\n", structure,
				entry->name);
			return 0;
		}
		size = entry->member.offset + entry->member.size;
	}
	return size;
}

struct uw_member __init uw_btf_member(const char *structure, const char *name)
{
	const struct known_member *entry;

	for (entry = known; entry < known + ARRAY_SIZE(known); entry++) {
		if (!strcmp(entry->structure, structure) && !strcmp(entry->name, name))
			return entry->member;
	}
	return (struct uw_member){};
}

int __init uw_btf_init(void)
{
	if (LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL == 1)
		return 0;

	pr_warn("this kernel has no BTF\n");
	return -ENOENT;
}
