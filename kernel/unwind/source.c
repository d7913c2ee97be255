// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>

#include "source.h"

/*
 * This can block for as long as the file system likes, and the profiled task may
 * be the one that serves it. So only workers and the converter call it.
 */
bool uw_source_read(const struct uw_source *source, u64 offset, void *buffer, size_t size)
{
	const struct cred *own_cred;
	loff_t position = offset;

	if (offset > source->size || size > source->size - offset)
		return false;

	if (!source->file) {
		memcpy(buffer, source->image + offset, size);
		return true;
	}

	/* Security modules check each read, and it is the opener whom they have allowed. */
	own_cred = override_creds(source->file->f_cred);
	while (size) {
		ssize_t done = kernel_read(source->file, buffer, size, &position);

		if (done <= 0)
			break;
		buffer += done;
		size -= done;
	}
	revert_creds(own_cred);
	return !size;
}
