// SPDX-License-Identifier: GPL-2.0
/* Reads the file that a table is made from, and decides which user the table is charged to. */
#include <linux/cred.h>
#include <linux/highuid.h>
#include <linux/magic.h>
#include <linux/uio.h>
#include <linux/user_namespace.h>

#include "base/charge.h"
#include "source.h"

/* Context: In the address space that wants the table, or that of root, who asks for it. */
struct uw_source uw_source_get(const struct uw_source *borrowed)
{
	struct uw_source source = *borrowed;

	if (source.file)
		get_file(source.file);
	if (source.snapshot)
		refcount_inc(&source.snapshot->refs);
	source.memcg = get_mem_cgroup_from_mm(current->mm);
	return source;
}

/* Context: A worker. Closes synchronously, so that the mount is free when this returns. */
void uw_source_put(const struct uw_source *source)
{
	if (source->file)
		__fput_sync(source->file);
	uw_snapshot_put(source->snapshot);
	uw_put_memcg(source->memcg);
}

/* A user who mounts a file system can make its files seem to be anyone's. */
bool uw_has_true_owner(const struct inode *inode)
{
	return inode->i_sb->s_user_ns == &init_user_ns && inode->i_sb->s_magic != FUSE_SUPER_MAGIC;
}

/**
 * uw_source_user() - whose limits a file counts against
 * @source: the file
 * @task: who wants its table
 *
 * The file's owner is charged, so that a user past their limits cannot deny others a table
 * by asking first. All the IDs of a user namespace count as the user who made it, unless
 * that is root: root's share is not for a container, nor for what may be a user's server.
 * Generated code counts against the task's user, and never against root either.
 *
 * Return: the user.
 */
kuid_t uw_source_user(const struct uw_source *source, struct task_struct *task)
{
	struct user_namespace *ns;
	const struct inode *inode;
	kuid_t user;
	bool owned;

	if (source->image)
		return GLOBAL_ROOT_UID;

	guard(rcu)();
	inode = source->file ? file_inode(source->file) : NULL;
	owned = inode && uw_has_true_owner(inode);
	user = owned ? inode->i_uid : __task_cred(task)->uid;
	for (ns = __task_cred(task)->user_ns; ns->parent; ns = ns->parent) {
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID) && (!owned || kuid_has_mapping(ns, user)))
			user = ns->owner;
	}
	return owned || !uid_eq(user, GLOBAL_ROOT_UID) ? user : KUIDT_INIT(DEFAULT_OVERFLOWUID);
}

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
 * be the one that serves it. So only jobs and the converter call it.
 */
bool uw_source_read(const struct uw_source *source, u64 offset, void *buffer, size_t size)
{
	const struct cred *own_cred;
	bool done;

	if (offset > source->size || size > source->size - offset)
		return false;

	if (source->snapshot) {
		uw_snapshot_read(source->snapshot, offset, buffer, size);
		return true;
	}
	if (source->image) {
		memcpy(buffer, source->image + offset, size);
		return true;
	}

	/* Security modules check each read, so use the credentials of the file's opener. */
	own_cred = override_creds(source->file->f_cred);
	done = read_file(source->file, offset, buffer, size);
	revert_creds(own_cred);
	return done;
}
