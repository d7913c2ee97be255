// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the converter as a user-mode helper: the file on its standard input,
 * SFrame on its standard output, and why there is none on its standard error.
 *
 * All three are proxies. The real file might be open for writing, shares its
 * offset and locks with its owner, and may have no path that the helper can reach.
 */
#include <linux/anon_inodes.h>
#include <linux/cleanup.h>
#include <linux/completion.h>
#include <linux/cred.h>
#include <linux/kref.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/oom.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/sizes.h>
#include <linux/umh.h>

#include <unwind_user/table.h>

#include "base/charge.h"
#include "compat/symbols.h"
#include "converter.h"
#include "salt.h"

#define READ_CHUNK	SZ_64K
#define FIRST_CAPACITY	SZ_64K
/* The converter's real group ID: the highest, which no system gives any rights. */
#define NO_GROUP	(U32_MAX - 1)

UW_DEFINE_FUNCTION(alloc_uid);
UW_DEFINE_FUNCTION(free_uid);
UW_DEFINE_FUNCTION(set_cred_ucounts);

/* One run of the converter. The job's thread and each proxy hold a reference. */
struct run {
	struct kref kref;
	const struct uw_source *source;	/* the job's; see over and nr_reading */
	struct pid *pid;
	struct list_head node;		/* in runs */
	atomic_t nr_open;
	struct completion closed;
	wait_queue_head_t read_done;

	struct mutex lock;		/* protects the rest */
	bool over;			/* the job has taken the result */
	unsigned int nr_reading;	/* reads that the job must wait for */
	enum uw_fault fault;		/* of a proxy */
	size_t capacity;
	bool line_ended;		/* the next line replaces the message */
	struct uw_conversion result;
};

static LIST_HEAD(runs);
static DEFINE_SPINLOCK(runs_lock);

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
	return param_set_uint_minmax(value, param, 1, NO_GROUP - 1);
}

static const struct kernel_param_ops converter_uid_ops = {
	.set = set_converter_uid,
	.get = param_get_uint,
};
module_param_cb(converter_uid, &converter_uid_ops, &converter_uid, 0644);
MODULE_PARM_DESC(converter_uid,
		 "User and group ID of the converter, which nothing else should use");

static void free_run(struct kref *kref)
{
	struct run *run = container_of(kref, struct run, kref);

	put_pid(run->pid);
	kvfree(run->result.data);
	kfree(run);
}

static int fail(struct run *run, enum uw_fault fault)
{
	WRITE_ONCE(run->fault, fault);
	return uw_faults[fault].error;
}

static ssize_t read_chunk(struct run *run, char __user *to, size_t size, loff_t *position)
{
	ssize_t result;
	void *chunk;

	if (*position >= run->source->size || !size)
		return 0;

	size = min3(size, (size_t)READ_CHUNK, (size_t)(run->source->size - *position));
	chunk = kvmalloc(size, GFP_KERNEL);
	if (!chunk)
		return fail(run, UW_FAULT_NO_MEMORY);

	if (!uw_source_read(run->source, *position, chunk, size)) {
		result = fail(run, UW_FAULT_READ);
	} else if (copy_to_user(to, chunk, size)) {
		result = -EFAULT;
	} else {
		*position += size;
		result = size;
	}
	kvfree(chunk);
	return result;
}

static ssize_t read_input(struct file *file, char __user *to, size_t size, loff_t *position)
{
	struct run *run = file->private_data;
	ssize_t result;

	scoped_guard(mutex, &run->lock) {
		if (run->over)
			return -EIO;
		WRITE_ONCE(run->nr_reading, run->nr_reading + 1);
	}

	result = read_chunk(run, to, size, position);

	guard(mutex)(&run->lock);
	/* Pairs with the acquire in uw_convert(), whose caller may then free the source. */
	smp_store_release(&run->nr_reading, run->nr_reading - 1);
	wake_up(&run->read_done);
	return result;
}

static enum uw_fault make_room(struct run *run, size_t more)
{
	struct uw_conversion *result = &run->result;
	size_t capacity;
	void *data;

	CLASS(uw_charge, charge)(uw_source_memcg(run->source, result->size + more));

	if (more > UW_MAX_SECTION_SIZE - result->size)
		return UW_FAULT_TOO_BIG;
	if (more <= run->capacity - result->size)
		return UW_OK;

	capacity = clamp_t(size_t, 2 * run->capacity, FIRST_CAPACITY, UW_MAX_SECTION_SIZE);
	capacity = max(capacity, result->size + more);
	data = uw_zalloc(capacity);
	if (!data)
		return UW_FAULT_NO_MEMORY;

	if (result->size)
		memcpy(data, result->data, result->size);
	kvfree(result->data);
	result->data = data;
	run->capacity = capacity;
	return UW_OK;
}

static ssize_t write_output(struct file *file, const char __user *from, size_t size,
			    loff_t *position)
{
	struct run *run = file->private_data;
	enum uw_fault fault;

	guard(mutex)(&run->lock);
	if (run->over)
		return -EPIPE;

	fault = make_room(run, size);
	if (fault)
		return fail(run, fault);
	if (copy_from_user(run->result.data + run->result.size, from, size))
		return -EFAULT;

	run->result.size += size;
	return size;
}

/* The cause of a failure is on the last line. The dynamic loader's warnings come before it. */
static void add_to_message(struct run *run, char character)
{
	char *message = run->result.message;
	size_t length = run->line_ended ? 0 : strlen(message);

	if (character != '\n' && length < UW_MESSAGE_SIZE - 1) {
		message[length] = character;
		message[length + 1] = '\0';
	}
	run->line_ended = character == '\n';
}

static ssize_t write_message(struct file *file, const char __user *from, size_t size,
			     loff_t *position)
{
	struct run *run = file->private_data;
	char text[UW_MESSAGE_SIZE];
	size_t i;

	size = min(size, sizeof(text));
	if (copy_from_user(text, from, size))
		return -EFAULT;

	guard(mutex)(&run->lock);
	for (i = 0; i < size; i++)
		add_to_message(run, text[i]);
	return size;
}

static int release_proxy(struct inode *inode, struct file *file)
{
	struct run *run = file->private_data;

	if (atomic_dec_and_test(&run->nr_open))
		complete(&run->closed);
	kref_put(&run->kref, free_run);
	return 0;
}

/* Indexed by the helper's file descriptor. */
static const struct file_operations proxy_fops[] = {
	{
		.owner = THIS_MODULE,
		.read = read_input,
		.llseek = generic_file_llseek,
		.release = release_proxy,
	}, {
		.owner = THIS_MODULE,
		.write = write_output,
		.release = release_proxy,
	}, {
		.owner = THIS_MODULE,
		.write = write_message,
		.release = release_proxy,
	},
};

/* libelf asks fstat() for the size, so the shared anonymous inode will not do. */
static struct file *open_proxy(struct run *run, const struct file_operations *fops)
{
	static const struct file_operations no_fops = { .owner = THIS_MODULE };
	struct file *sibling, *file;
	struct inode *inode;

	sibling = anon_inode_getfile("[unwind_user]", &no_fops, NULL, O_RDONLY);
	if (IS_ERR(sibling))
		return sibling;

	inode = alloc_anon_inode(file_inode(sibling)->i_sb);
	file = ERR_CAST(inode);
	if (!IS_ERR(inode)) {
		i_size_write(inode, run->source->size);
		file = alloc_file_pseudo(inode, sibling->f_path.mnt, "[unwind_user]",
					 fops->read ? O_RDONLY : O_WRONLY, fops);
		if (IS_ERR(file))
			iput(inode);
	}
	fput(sibling);
	if (IS_ERR(file))
		return file;

	/* Closing the file drops these three references. */
	__module_get(THIS_MODULE);
	kref_get(&run->kref);
	atomic_inc(&run->nr_open);
	file->private_data = run;
	file->f_mode |= FMODE_PREAD;
	return file;
}

/*
 * The helper cannot give up root by itself: SELinux may deny it the capabilities for that.
 *
 * Its real and effective groups differ, so that a process with its user ID cannot trace it
 * even before it has entered its sandbox. The one capability lets exec find the converter
 * in a directory that only root may search, and exec then drops it.
 */
static int drop_privilege(struct cred *cred)
{
	unsigned int id = READ_ONCE(converter_uid);
	struct user_struct *user = uw_kernel(alloc_uid)(KUIDT_INIT(id));
	struct group_info *no_groups;

	if (!user)
		return -ENOMEM;
	uw_kernel(free_uid)(cred->user);
	cred->user = user;

	no_groups = groups_alloc(0);
	if (!no_groups)
		return -ENOMEM;
	set_groups(cred, no_groups);
	put_group_info(no_groups);

	cred->uid = user->uid;
	cred->euid = user->uid;
	cred->suid = user->uid;
	cred->fsuid = user->uid;
	cred->gid = KGIDT_INIT(NO_GROUP);
	cred->egid = KGIDT_INIT(id);
	cred->sgid = cred->egid;
	cred->fsgid = cred->egid;

	cap_clear(cred->cap_bset);
	cap_clear(cred->cap_inheritable);
	cap_clear(cred->cap_ambient);
	cap_clear(cred->cap_permitted);
	cap_raise(cred->cap_permitted, CAP_DAC_OVERRIDE);
	cred->cap_effective = cred->cap_permitted;
	return uw_kernel(set_cred_ucounts)(cred);
}

/* Runs in the helper before its exec. It has no descriptors yet, so these are 0, 1 and 2. */
static int set_up_helper(struct subprocess_info *info, struct cred *cred)
{
	struct run *run = info->data;
	unsigned int i;

	scoped_guard(spinlock, &runs_lock)
		run->pid = get_pid(task_tgid(current));

	/* The helper is outside the requester's cgroup, so let the OOM killer pick it first. */
	current->signal->oom_score_adj = OOM_SCORE_ADJ_MAX;

	for (i = 0; i < ARRAY_SIZE(proxy_fops); i++) {
		int fd = get_unused_fd_flags(0);
		struct file *file;

		if (fd < 0)
			return fd;

		file = open_proxy(run, &proxy_fops[i]);
		if (IS_ERR(file)) {
			put_unused_fd(fd);
			return PTR_ERR(file);
		}
		fd_install(fd, file);
	}
	return drop_privilege(cred);
}

static int start_helper(struct run *run, char *path)
{
	char *argv[3] = { path, "helper" };
	char *envp[1] = {};
	struct subprocess_info *info;
	int error;

	info = call_usermodehelper_setup(path, argv, envp, GFP_KERNEL, set_up_helper, NULL, run);
	if (!info)
		return -ENOMEM;

	/* Wait only for the exec: UMH_WAIT_PROC would hold up suspend until the helper exits. */
	error = call_usermodehelper_exec(info, UMH_WAIT_EXEC);

	/* A kernel with helpers configured out reports success, and runs nothing. */
	return error ?: run->pid ? 0 : -ENOENT;
}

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

static enum uw_fault run_helper(struct run *run, char *message)
{
	char *path __free(kfree) = uw_converter_path();
	bool in_time;
	int error;

	if (!path)
		return UW_FAULT_NO_MEMORY;

	error = start_helper(run, path);
	if (error) {
		snprintf(message, UW_MESSAGE_SIZE, "%pe: %s", ERR_PTR(error), path);
		return fault_of_start(error);
	}

	/* Drop the initial count, which kept run->closed from completing during set-up. */
	in_time = atomic_dec_and_test(&run->nr_open) ||
		  !wait_for_completion_interruptible(&run->closed);
	kill_pid(run->pid, SIGKILL, 1);
	return in_time ? UW_OK : UW_FAULT_CONVERTER_TIMEOUT;
}

static enum uw_fault take_result(struct run *run, struct uw_conversion *result)
{
	if (READ_ONCE(run->fault))
		return run->fault;

	/* The converter writes only complete tables, so a message beside one is just a warning. */
	if (!run->result.size) {
		strscpy(result->message, run->result.message, UW_MESSAGE_SIZE);
		return result->message[0] ? UW_FAULT_CONVERTER_FAILED : UW_FAULT_CONVERTER_CRASHED;
	}

	swap(result->data, run->result.data);
	result->size = run->result.size;
	return UW_OK;
}

/**
 * uw_convert() - have the converter make SFrame of a file's .eh_frame
 * @source: the file
 * @result: zeroed by the caller
 *
 * Context: A job's thread, which pins the module. It waits for the converter, or for a signal.
 * Return: %UW_OK, or why there is no result.
 */
enum uw_fault uw_convert(const struct uw_source *source, struct uw_conversion *result)
{
	struct run *run = kzalloc(sizeof(*run), GFP_KERNEL);
	enum uw_fault fault;

	if (!run)
		return UW_FAULT_NO_MEMORY;

	kref_init(&run->kref);
	run->source = source;
	atomic_set(&run->nr_open, 1);
	init_completion(&run->closed);
	init_waitqueue_head(&run->read_done);
	mutex_init(&run->lock);

	scoped_guard(spinlock, &runs_lock)
		list_add(&run->node, &runs);
	fault = run_helper(run, result->message);
	scoped_guard(spinlock, &runs_lock)
		list_del(&run->node);

	scoped_guard(mutex, &run->lock) {
		run->over = true;
		if (!fault)
			fault = take_result(run, result);
	}

	/* A read may outlast SIGKILL and still uses @source. Pairs with read_input(). */
	wait_event_idle(run->read_done, !smp_load_acquire(&run->nr_reading));
	kref_put(&run->kref, free_run);
	return fault;
}

/* The converter is profiled like any program, but must not wait for its own work. */
bool uw_current_is_converter(void)
{
	struct run *run;

	guard(spinlock)(&runs_lock);
	list_for_each_entry(run, &runs, node) {
		if (run->pid == task_tgid(current))
			return true;
	}
	return false;
}

int __init uw_converter_init(void)
{
	return uw_find_function(alloc_uid) ?: uw_find_function(free_uid) ?:
	       uw_find_function(set_cred_ucounts);
}
