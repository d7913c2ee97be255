// SPDX-License-Identifier: GPL-2.0
/* Remembers and reports a converter that fails on every file, since then no stack is whole. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cleanup.h>

#include "base/stats.h"
#include "health.h"

static DEFINE_MUTEX(health_lock);	/* protects the following */
static enum uw_fault last_fault;
static char last_message[UW_MESSAGE_SIZE];
static unsigned int last_generation;

/* A recorded fault no longer applies once the converter parameter has been set again. */
static enum uw_fault current_fault(void)
{
	return last_generation == READ_ONCE(uw_converter_generation) ? last_fault : UW_OK;
}

static void log_fault(enum uw_fault fault, const char *message)
{
	char *path __free(kfree) = uw_converter_path();

	/* An empty path means that the administrator has switched the converter off. */
	if (path && *path)
		pr_err_ratelimited("the converter %*pE fails on every file, so stacks are cut: %s%s%*pE\n",
				   (int)strlen(path), path, uw_faults[fault].text,
				   *message ? ": " : "", (int)strlen(message), message);
}

/**
 * uw_health_note() - record whether the converter works
 * @result: of a conversion that succeeded, or of uw_test_converter()
 *
 * Context: May sleep.
 */
void uw_health_note(const struct uw_file_data *result)
{
	enum uw_fault fault = result->converter_fault;

	guard(mutex)(&health_lock);
	if ((fault && !uw_is_converter_fault(fault)) ||
	    result->converter_generation != READ_ONCE(uw_converter_generation))
		return;

	if (fault && !current_fault())
		log_fault(fault, result->message);
	last_fault = fault;
	last_generation = result->converter_generation;
	strscpy(last_message, result->message, sizeof(last_message));
}

/* The fault, the converter's message and its path, between tabs. */
int uw_health_show(struct seq_file *seq, void *unused)
{
	char *path __free(kfree) = uw_converter_path();
	enum uw_fault fault;

	if (!path)
		return -ENOMEM;

	guard(mutex)(&health_lock);
	fault = current_fault();
	seq_printf(seq, "%s\t", uw_faults[fault].name);
	uw_seq_text(seq, fault ? last_message : "");
	seq_putc(seq, '\t');
	uw_seq_text(seq, path);
	seq_putc(seq, '\n');
	return 0;
}
