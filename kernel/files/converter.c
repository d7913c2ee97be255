// SPDX-License-Identifier: GPL-2.0
/* Has a file converted by a helper, and holds the settings that helpers are started with. */
#include <linux/cleanup.h>
#include <linux/module.h>
#include <linux/mount.h>

#include "compat/versions.h"
#include "converter.h"
#include "helper.h"
#include "salt.h"

unsigned int uw_converter_generation;

static char converter[PATH_MAX] = CONFIG_UNWIND_USER_CONVERTER;

static int set_converter(const char *value, const struct kernel_param *param)
{
	size_t length = strcspn(value, "\n");

	if (length >= sizeof(converter) || (length && value[0] != '/'))
		return -EINVAL;

	strscpy(converter, value, length + 1);
	WRITE_ONCE(uw_converter_generation, uw_converter_generation + 1);
	uw_forget_cached_rules();
	uw_helpers_end_idle();
	return 0;
}

static int get_converter(char *buffer, const struct kernel_param *param)
{
	return scnprintf(buffer, PAGE_SIZE, "%s\n", converter);
}

static const struct kernel_param_ops converter_ops = {
	.set = set_converter,
	.get = get_converter,
};
module_param_cb(converter, &converter_ops, NULL, 0644);
MODULE_PARM_DESC(converter, "Absolute path of unwindctl; empty to use only files' own .sframe");

static unsigned int converter_uid = 65530;

static int set_converter_uid(const char *value, const struct kernel_param *param)
{
	int error = param_set_uint_minmax(value, param, 1, UW_NO_GROUP - 1);

	uw_helpers_end_idle();
	return error;
}

static const struct kernel_param_ops converter_uid_ops = {
	.set = set_converter_uid,
	.get = param_get_uint,
};
module_param_cb(converter_uid, &converter_uid_ops, &converter_uid, 0644);
MODULE_PARM_DESC(converter_uid,
		 "User and group ID of the converter, which nothing else should use");

/* Return: the converter's path, for kfree(); or %NULL. Context: May sleep. */
char *uw_converter_path(void)
{
	char *path;

	kernel_param_lock(THIS_MODULE);
	path = kstrdup(converter, GFP_KERNEL);
	kernel_param_unlock(THIS_MODULE);
	return path;
}

static enum uw_fault fault_of_start(int error)
{
	switch (error) {
	case -ENOMEM:
	case -EAGAIN:
		return UW_FAULT_NO_MEMORY;
	case -EINTR:
		return UW_FAULT_CONVERTER_TIMEOUT;
	case -EBUSY:
		return UW_FAULT_BUSY;
	default:
		return UW_FAULT_CONVERTER_MISSING;
	}
}

static enum uw_fault start_helper(const struct uw_clearance *clearance,
				  const struct uw_source *source, struct uw_read_log *log,
				  struct uw_conversion *result)
{
	char *path __free(kfree) = uw_converter_path();
	struct uw_helper *helper;

	if (!path)
		return UW_FAULT_NO_MEMORY;

	helper = uw_helper_start(clearance, path, source, log);
	if (IS_ERR(helper)) {
		snprintf(result->message, UW_MESSAGE_SIZE, "%pe: %s", helper, path);
		return fault_of_start(PTR_ERR(helper));
	}
	result->helper = helper;
	result->is_first = true;
	return UW_OK;
}

/**
 * uw_convert() - have the converter make SFrame of a file's .eh_frame
 * @source: the file
 * @user: whose file it is
 * @log: gets the converter's reads, until uw_conversion_end()
 * @result: empty; for uw_conversion_end() whatever is returned
 *
 * Context: A job's thread, which pins the module. It waits for the converter, or for a signal.
 * Return: %UW_OK, or why there is no result.
 */
enum uw_fault uw_convert(const struct uw_source *source, kuid_t user, struct uw_read_log *log,
			 struct uw_conversion *result)
{
	const struct uw_clearance clearance = {
		.user = user,
		/* Where owners are unknown, each file gets a helper of its own. */
		.fs = source->file && uw_source_is_owned(source) ?
		      file_user_path(source->file)->mnt->mnt_sb : NULL,
		.space = source->snapshot ? source->snapshot->space : 0,
		.generation = READ_ONCE(uw_converter_generation),
		.id = READ_ONCE(converter_uid),
	};
	enum uw_fault fault = UW_OK;

	if (!result->is_first)
		result->helper = uw_helper_reuse(&clearance, source, log);
	if (!result->helper)
		fault = start_helper(&clearance, source, log, result);
	return fault ?: uw_proxies_collect(result->helper->proxies, result);
}

/* Frees @conversion. Its helper gets another file only if the output was @valid. */
void uw_conversion_end(struct uw_conversion *conversion, bool valid)
{
	if (valid)
		uw_helper_keep(conversion->helper);
	else if (conversion->helper)
		uw_helper_end(conversion->helper);
	kvfree(conversion->data);
}
