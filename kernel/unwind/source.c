// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/uio.h>

#include "source.h"

static bool read_file(struct file *file, u64 offset, void *buffer, size_t size)
{
	struct kvec vector = { buffer, size };
	struct iov_iter iter;
	struct kiocb iocb;

	/* With O_DIRECT one user could make the reads fail, and the table with them for all. */
	init_sync_kiocb(&iocb, file);
	iocb.ki_flags &= ~IOCB_DIRECT;
	iocb.ki_pos = offset;

	iov_iter_kvec(&iter, READ, &vector, 1, size);
	while (iov_iter_count(&iter)) {
		if (vfs_iocb_iter_read(file, &iocb, &iter) <= 0)
			return false;
	}
	return true;
}

/*
 * This can block for as long as the file system likes, and the profiled task may
 * be the one that serves it. So only workers and the converter call it.
 */
bool uw_source_read(const struct uw_source *source, u64 offset, void *buffer, size_t size)
{
	const struct cred *own_cred;
	bool done;

	if (offset > source->size || size > source->size - offset)
		return false;

	if (!source->file) {
		memcpy(buffer, source->image + offset, size);
		return true;
	}

	/* Security modules check each read, and it is the opener whom they have allowed. */
	own_cred = override_creds(source->file->f_cred);
	done = read_file(source->file, offset, buffer, size);
	revert_creds(own_cred);
	return done;
}
