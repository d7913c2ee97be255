// SPDX-License-Identifier: GPL-2.0
/*
 * A helper's descriptors: the file on its standard input, SFrame on its standard
 * output, and why there is none on its standard error.
 *
 * All three are proxies. The real file might be open for writing, shares its
 * offset and locks with its owner, and may have no path that the helper can reach.
 *
 * They pin the module by hand and not through .owner, so that a helper that is
 * parked, waiting for its next file, does not make rmmod fail.
 */
#include <linux/anon_inodes.h>
#include <linux/cleanup.h>
#include <linux/kref.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include <unwind_user/helper.h>
#include <unwind_user/table.h>

#include "base/charge.h"
#include "proxy.h"

#define READ_CHUNK	SZ_64K
#define FIRST_CAPACITY	SZ_4K
#define NR_PROXIES	3

/* What the proxies of one helper share. Each holds a reference, and so does their creator. */
struct uw_proxies {
	struct kref kref;
	const struct task_struct *helper;	/* only compared */
	struct inode *input;
	atomic_t nr_open;
	wait_queue_head_t wait;		/* the job and the helper wait for each other */

	struct mutex lock;		/* protects the rest */
	const struct uw_source *source;	/* the job's; see over and nr_reading */
	struct uw_read_log *log;	/* likewise */
	unsigned int nr_files;		/* given to the helper so far */
	bool waiting;			/* the helper has asked for another */
	bool over;			/* the job has taken the result */
	bool parked;			/* the module is not pinned */
	unsigned int nr_reading;	/* reads that the job must wait for */
	enum uw_fault fault;		/* of a proxy */
	size_t capacity;
	bool line_ended;		/* the next line replaces the message */
	struct uw_conversion result;
};

static atomic_t nr_alive;

/* Context: With the module pinned. Return: for uw_proxies_put(); or %NULL. */
struct uw_proxies *uw_proxies_new(const struct uw_source *source, struct uw_read_log *log)
{
	struct uw_proxies *proxies = kzalloc(sizeof(*proxies), GFP_KERNEL);

	if (!proxies)
		return NULL;

	kref_init(&proxies->kref);
	init_waitqueue_head(&proxies->wait);
	mutex_init(&proxies->lock);
	proxies->source = source;
	proxies->log = log;
	proxies->nr_files = 1;
	__module_get(THIS_MODULE);
	atomic_inc(&nr_alive);
	return proxies;
}

static void free_proxies(struct kref *kref)
{
	struct uw_proxies *proxies = container_of(kref, struct uw_proxies, kref);

	iput(proxies->input);
	kvfree(proxies->result.data);
	if (!proxies->parked)
		module_put(THIS_MODULE);
	kfree(proxies);
	/* Nothing sleeps from here to the end of fops_put(), so RCU-tasks keeps the module. */
	atomic_dec(&nr_alive);
}

void uw_proxies_put(struct uw_proxies *proxies)
{
	kref_put(&proxies->kref, free_proxies);
}

static int fail(struct uw_proxies *proxies, enum uw_fault fault)
{
	WRITE_ONCE(proxies->fault, fault);
	return uw_faults[fault].error;
}

static bool read_and_log(struct uw_proxies *proxies, u64 offset, void *chunk, size_t size)
{
	if (!uw_source_read(proxies->source, offset, chunk, size))
		return false;

	guard(mutex)(&proxies->lock);
	uw_read_log_add(proxies->log, proxies->source, offset, chunk, size);
	return true;
}

static ssize_t read_chunk(struct uw_proxies *proxies, char __user *to, size_t size,
			  loff_t *position)
{
	ssize_t result;
	void *chunk;

	if (*position >= proxies->source->size || !size)
		return 0;

	size = min3(size, (size_t)READ_CHUNK, (size_t)(proxies->source->size - *position));
	chunk = kvmalloc(size, GFP_KERNEL);
	if (!chunk)
		return fail(proxies, UW_FAULT_NO_MEMORY);

	if (!read_and_log(proxies, *position, chunk, size)) {
		result = fail(proxies, UW_FAULT_READ);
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
	struct uw_proxies *proxies = file->private_data;
	ssize_t result;

	scoped_guard(mutex, &proxies->lock) {
		if (proxies->over)
			return -EIO;
		WRITE_ONCE(proxies->nr_reading, proxies->nr_reading + 1);
	}

	result = read_chunk(proxies, to, size, position);

	guard(mutex)(&proxies->lock);
	/* Pairs with uw_proxies_drain(), whose caller may then free the source. */
	smp_store_release(&proxies->nr_reading, proxies->nr_reading - 1);
	wake_up(&proxies->wait);
	return result;
}

static enum uw_fault make_room(struct uw_proxies *proxies, size_t more)
{
	struct uw_conversion *result = &proxies->result;
	size_t capacity;
	void *data;

	CLASS(uw_charge, charge)(uw_source_memcg(proxies->source, result->size + more));

	if (more > UW_MAX_SECTION_SIZE - result->size)
		return UW_FAULT_TOO_BIG;
	if (more <= proxies->capacity - result->size)
		return UW_OK;

	capacity = clamp_t(size_t, 2 * proxies->capacity, FIRST_CAPACITY, UW_MAX_SECTION_SIZE);
	capacity = max(capacity, result->size + more);
	data = uw_zalloc(capacity);
	if (!data)
		return UW_FAULT_NO_MEMORY;

	if (result->size)
		memcpy(data, result->data, result->size);
	kvfree(result->data);
	result->data = data;
	proxies->capacity = capacity;
	return UW_OK;
}

static ssize_t write_output(struct file *file, const char __user *from, size_t size,
			    loff_t *position)
{
	struct uw_proxies *proxies = file->private_data;
	enum uw_fault fault;

	guard(mutex)(&proxies->lock);
	if (proxies->over)
		return -EPIPE;

	fault = make_room(proxies, size);
	if (fault)
		return fail(proxies, fault);
	if (copy_from_user(proxies->result.data + proxies->result.size, from, size))
		return -EFAULT;

	proxies->result.size += size;
	return size;
}

/* The cause of a failure is on the last line. The dynamic loader's warnings come before it. */
static void add_to_message(struct uw_proxies *proxies, char character)
{
	char *message = proxies->result.message;
	size_t length = proxies->line_ended ? 0 : strlen(message);

	if (character != '\n' && length < UW_MESSAGE_SIZE - 1) {
		message[length] = character;
		message[length + 1] = '\0';
	}
	proxies->line_ended = character == '\n';
}

static ssize_t write_message(struct file *file, const char __user *from, size_t size,
			     loff_t *position)
{
	struct uw_proxies *proxies = file->private_data;
	char text[UW_MESSAGE_SIZE];
	size_t i;

	size = min(size, sizeof(text));
	if (copy_from_user(text, from, size))
		return -EFAULT;

	guard(mutex)(&proxies->lock);
	for (i = 0; i < size; i++)
		add_to_message(proxies, text[i]);
	return size;
}

/* Unloading waits for a parked helper to die, so no other process may have its descriptors. */
static bool is_sole_holder(const struct uw_proxies *proxies, struct file *file)
{
	return current == proxies->helper && file_count(file) == 1 &&
	       atomic_read(&proxies->nr_open) == NR_PROXIES;
}

static long next_file(struct file *file, unsigned int command, unsigned long unused)
{
	struct uw_proxies *proxies = file->private_data;
	unsigned int nr_files;

	if (command != UW_HELPER_NEXT_FILE || !is_sole_holder(proxies, file))
		return -ENOTTY;

	scoped_guard(mutex, &proxies->lock) {
		if (proxies->over)
			return -EPIPE;
		nr_files = proxies->nr_files;
		WRITE_ONCE(proxies->waiting, true);
	}
	wake_up(&proxies->wait);
	wait_event_interruptible(proxies->wait, READ_ONCE(proxies->nr_files) != nr_files);

	guard(mutex)(&proxies->lock);
	if (proxies->nr_files != nr_files)
		return 0;

	/* It may be parked, and then must run no more code of its own. */
	WRITE_ONCE(proxies->waiting, false);
	send_sig(SIGKILL, current, true);
	return -EPIPE;
}

static int release_proxy(struct inode *inode, struct file *file)
{
	struct uw_proxies *proxies = file->private_data;

	if (atomic_dec_and_test(&proxies->nr_open))
		wake_up(&proxies->wait);
	uw_proxies_put(proxies);
	return 0;
}

/* Indexed by the helper's file descriptor. */
static const struct file_operations proxy_fops[NR_PROXIES] = {
	{
		.read = read_input,
		.llseek = generic_file_llseek,
		.release = release_proxy,
	}, {
		.write = write_output,
		.unlocked_ioctl = next_file,
		.release = release_proxy,
	}, {
		.write = write_message,
		.release = release_proxy,
	},
};

/* libelf asks fstat() for the size, so the shared anonymous inode will not do. */
static struct file *open_proxy(struct uw_proxies *proxies, const struct file_operations *fops)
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
		i_size_write(inode, proxies->source->size);
		file = alloc_file_pseudo(inode, sibling->f_path.mnt, "[unwind_user]",
					 fops->read ? O_RDONLY : O_WRONLY, fops);
		if (IS_ERR(file))
			iput(inode);
	}
	fput(sibling);
	if (IS_ERR(file))
		return file;

	if (fops->read) {
		ihold(inode);
		proxies->input = inode;
	}
	kref_get(&proxies->kref);
	atomic_inc(&proxies->nr_open);
	file->private_data = proxies;
	file->f_mode |= FMODE_PREAD;
	return file;
}

/* Context: The helper before its exec. It has no descriptors yet, so these are 0, 1 and 2. */
int uw_proxies_install(struct uw_proxies *proxies)
{
	unsigned int i;

	proxies->helper = current;
	for (i = 0; i < NR_PROXIES; i++) {
		int fd = get_unused_fd_flags(0);
		struct file *file;

		if (fd < 0)
			return fd;

		file = open_proxy(proxies, &proxy_fops[i]);
		if (IS_ERR(file)) {
			put_unused_fd(fd);
			return PTR_ERR(file);
		}
		fd_install(fd, file);
	}
	return 0;
}

static enum uw_fault take_result(struct uw_proxies *proxies, struct uw_conversion *result)
{
	if (READ_ONCE(proxies->fault))
		return proxies->fault;

	/* The converter writes only complete tables, so a message beside one is just a warning. */
	if (!proxies->result.size) {
		strscpy(result->message, proxies->result.message, UW_MESSAGE_SIZE);
		return result->message[0] ? UW_FAULT_CONVERTER_FAILED : UW_FAULT_CONVERTER_CRASHED;
	}

	swap(result->data, proxies->result.data);
	result->size = proxies->result.size;
	return UW_OK;
}

/**
 * uw_proxies_collect() - wait until the helper has finished a file, and take the result
 * @proxies: installed in the helper
 * @result: gets the output or the message
 *
 * The helper has finished when it asks for the next file, or has closed its descriptors.
 *
 * Context: A job's thread. A signal ends the wait; then kill the helper.
 * Return: %UW_OK, or why there is no output.
 */
enum uw_fault uw_proxies_collect(struct uw_proxies *proxies, struct uw_conversion *result)
{
	int error = wait_event_interruptible(proxies->wait, READ_ONCE(proxies->waiting) ||
					     !atomic_read(&proxies->nr_open));

	guard(mutex)(&proxies->lock);
	proxies->over = true;
	return error ? UW_FAULT_CONVERTER_TIMEOUT : take_result(proxies, result);
}

/* Waits until the source is not in use. A read may outlast SIGKILL. */
void uw_proxies_drain(struct uw_proxies *proxies)
{
	scoped_guard(mutex, &proxies->lock)
		proxies->over = true;
	/* Pairs with the release in read_input(). */
	wait_event_idle(proxies->wait, !smp_load_acquire(&proxies->nr_reading));
}

/* Unpins the module, if the helper waits for another file. Return: whether it does. */
bool uw_proxies_park(struct uw_proxies *proxies)
{
	guard(mutex)(&proxies->lock);
	proxies->parked = proxies->waiting && !proxies->nr_reading;
	if (proxies->parked)
		module_put(THIS_MODULE);
	return proxies->parked;
}

/*
 * Gives a parked helper another file. Return: %false if it has stopped waiting.
 * Context: With the module pinned.
 */
bool uw_proxies_resume(struct uw_proxies *proxies, const struct uw_source *source,
		       struct uw_read_log *log)
{
	scoped_guard(mutex, &proxies->lock) {
		if (!proxies->waiting)
			return false;

		__module_get(THIS_MODULE);
		proxies->parked = false;
		proxies->over = false;
		proxies->source = source;
		proxies->log = log;
		proxies->capacity = 0;
		proxies->result = (struct uw_conversion){};
		i_size_write(proxies->input, source->size);
		WRITE_ONCE(proxies->waiting, false);
		WRITE_ONCE(proxies->nr_files, proxies->nr_files + 1);
	}
	wake_up(&proxies->wait);
	return true;
}

/*
 * Only parked helpers are left, and they have been killed. One that is frozen dies only after the
 * thaw, so this wait must freeze too, or it would make the suspend fail.
 */
void uw_proxies_exit(void)
{
	while (atomic_read(&nr_alive)) {
		set_current_state(TASK_IDLE | TASK_FREEZABLE);
		schedule_timeout(HZ / 50);
	}
}
