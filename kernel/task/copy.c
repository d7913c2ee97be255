// SPDX-License-Identifier: GPL-2.0
/*
 * Copies what a paused walk needs to go on later: the rest of the stack, and for each word in it
 * that points to code, the mapping and a few bytes of the code. So a copy holds no lock, file or
 * page of the process, which may map other code, exec or exit meanwhile.
 *
 * A task's outer frames seldom change between samples. So a copy is made of chunks, and shares
 * those that compare equal with the task's previous copy.
 */
#include <linux/cleanup.h>
#include <linux/hash.h>
#include <linux/uaccess.h>

#include <asm/unwind_user_task.h>

#include "base/core.h"
#include "copy.h"

#define CHUNK_SIZE	SZ_1K
#define MAX_COPY_SIZE	SZ_128K
/* The frames so far, the current one and its registers. */
#define MAX_HEAD_WORDS	(UW_COPY_MAX_FRAMES + 1 + UW_NR_REGS)
#define BUFFER_SIZE	(MAX_HEAD_WORDS * sizeof(u64))
/* Leaf functions keep things below the stack pointer, and s390x's return address lies above. */
#define AROUND_SP	256
#define SHARE_BITS	6

/* Some words, and the sites that they point to; immutable. */
struct chunk {
	refcount_t refs;
	unsigned int nr_sites;
	size_t bytes;
	void *data;
	struct uw_site sites[];
};

/**
 * struct uw_copy - immutable
 * @refs: its owner's, and one while the task's next copy is made
 * @share: the bytes of its user's copies, or %NULL for root
 * @bytes: what it counts as, without its chunks
 * @salt: that of the address space, which would change with a site
 * @complete: each word that points to code has its site
 * @nr_frames: how many frames @head begins with
 * @head: the frames so far and the registers
 * @start: the address of the first chunk
 * @end: where the used stack ends
 * @nr_chunks: the number of @chunks
 * @chunks: %NULL where the page was not present
 */
struct uw_copy {
	refcount_t refs;
	atomic_long_t *share;
	size_t bytes;
	u64 salt;
	bool complete;
	unsigned int nr_frames;
	struct chunk *head;
	unsigned long start;
	unsigned long end;
	unsigned int nr_chunks;
	struct chunk *chunks[];
};

struct builder {
	struct uw_copy *copy;
	struct uw_space *space;
	atomic_long_t *share;
	bool has_probes;
	bool over_limit;	/* that is why the last allocation failed */
	void *buffer;
};

static atomic_long_t total_bytes;
/* Users whose IDs collide have one share between them. */
static atomic_long_t shares[BIT(SHARE_BITS)];

static atomic_long_t *share_of(struct task_struct *task)
{
	kuid_t user = task_uid(task);

	if (uid_eq(user, GLOBAL_ROOT_UID))
		return NULL;
	return &shares[hash_32(__kuid_val(user), SHARE_BITS)];
}

static void uncharge(atomic_long_t *share, size_t bytes)
{
	if (share)
		atomic_long_sub(bytes, share);
	atomic_long_sub(bytes, &total_bytes);
	uw_memory_uncharge(bytes);
}

/* Like tables, copies are not charged to a cgroup: profiling must not push one over its limit. */
static void *alloc_charged(struct builder *builder, size_t size, size_t bytes)
{
	atomic_long_t *share = builder->share;
	void *memory = NULL;

	builder->over_limit = !uw_memory_charge(bytes);
	if (builder->over_limit)
		return NULL;

	atomic_long_add(bytes, &total_bytes);
	builder->over_limit = share && atomic_long_add_return(bytes, share) > uw_memory_limit() / 4;
	if (!builder->over_limit)
		memory = kmalloc(size, UW_GFP_NOWAIT);
	if (!memory)
		uncharge(share, bytes);
	return memory;
}

static void put_chunk(const struct uw_copy *copy, struct chunk *chunk)
{
	unsigned int i;

	if (!chunk || !refcount_dec_and_test(&chunk->refs))
		return;

	for (i = 0; i < chunk->nr_sites; i++) {
		uw_mapping_put(chunk->sites[i].mapping);
		uw_registration_put(chunk->sites[i].registration);
	}
	uncharge(copy->share, chunk->bytes);
	kfree(chunk);
}

struct uw_copy *uw_copy_get(struct uw_copy *copy)
{
	refcount_inc(&copy->refs);
	return copy;
}

/* Context: It does not sleep. */
void uw_copy_put(struct uw_copy *copy)
{
	unsigned int i;

	if (!copy || !refcount_dec_and_test(&copy->refs))
		return;

	put_chunk(copy, copy->head);
	for (i = 0; i < copy->nr_chunks; i++)
		put_chunk(copy, copy->chunks[i]);
	uncharge(copy->share, copy->bytes);
	kfree(copy);
}

size_t uw_copies_bytes(void)
{
	return atomic_long_read(&total_bytes);
}

/* Return: the address of the site that @word points to, or 0. */
static unsigned long find_code(struct builder *builder, unsigned long word,
			       const struct uw_mapping **mapping)
{
	struct uw_copy *copy = builder->copy;
	enum uw_code code;

	word = uw_arch_untag(word, UW_USER_END);
	if (word <= PAGE_SIZE || word >= UW_USER_END ||
	    (word >= copy->start && word < copy->end))
		return 0;

	/* This may be the trampoline of a return probe, whose real address will be gone. */
	if (builder->has_probes && !offset_in_page(word)) {
		copy->complete = false;
		return 0;
	}

	code = uw_space_mapping(builder->space, word - 1, mapping);
	if (code == UW_CODE_FOUND)
		return word - 1;
	if (code == UW_CODE_NONE && !offset_in_page(word))
		code = uw_space_mapping(builder->space, word, mapping);
	if (code == UW_CODE_NOT_READY)
		copy->complete = false;
	return code == UW_CODE_FOUND ? word : 0;
}

static unsigned long code_start(const struct uw_site *site)
{
	return round_down(site->address + 1, sizeof(long)) - sizeof(site->code) / 2;
}

/* Context: Under rcu_read_lock(), during which the map's and the set's references last. */
static bool fill_site(struct builder *builder, struct uw_site *site, unsigned long word)
{
	const struct uw_mapping *mapping;
	unsigned int i;

	site->address = find_code(builder, word, &mapping);
	if (!site->address)
		return false;

	site->mapping = (struct uw_mapping *)mapping;
	if (mapping)
		refcount_inc(&site->mapping->refs);
	site->registration = uw_space_registration(builder->space, site->address, mapping);
	if (site->registration)
		refcount_inc(&site->registration->refs);

	site->readable = 0;
	pagefault_disable();
	for (i = 0; i < UW_SITE_WORDS; i++) {
		unsigned long address = code_start(site) + i * sizeof(long);

		if (!get_user(site->code[i], (const unsigned long __user *)address) ||
		    uw_mapping_read_image(mapping, address, &site->code[i]))
			site->readable |= BIT(i);
	}
	pagefault_enable();
	return true;
}

/* Makes a chunk of the first @size bytes of the buffer. */
static struct chunk *new_chunk(struct builder *builder, size_t size)
{
	DECLARE_BITMAP(points_to_code, MAX_HEAD_WORDS) = {};
	const unsigned long *words = builder->buffer;
	unsigned int i, nr = size / sizeof(*words);
	const struct uw_mapping *mapping;
	struct chunk *chunk;
	size_t before, bytes;

	guard(rcu)();
	for (i = 0; i < nr; i++) {
		if (find_code(builder, words[i], &mapping))
			__set_bit(i, points_to_code);
	}

	before = struct_size(chunk, sites, bitmap_weight(points_to_code, nr));
	bytes = kmalloc_size_roundup(before + size);
	chunk = alloc_charged(builder, bytes, bytes);
	if (!chunk)
		return NULL;

	refcount_set(&chunk->refs, 1);
	chunk->nr_sites = 0;
	chunk->bytes = bytes;
	chunk->data = memcpy((void *)chunk + before, words, size);
	for_each_set_bit(i, points_to_code, nr)
		chunk->nr_sites += fill_site(builder, &chunk->sites[chunk->nr_sites], words[i]);
	return chunk;
}

static struct chunk *chunk_at(const struct uw_copy *copy, unsigned long address)
{
	unsigned long index = (address - copy->start) / CHUNK_SIZE;

	return index < copy->nr_chunks ? copy->chunks[index] : NULL;
}

static bool copy_head(struct builder *builder, const struct uw_walk *walk)
{
	u64 *words = builder->buffer;
	unsigned int i, nr = walk->nr_frames;

	memcpy(words, walk->frames, nr * sizeof(*words));
	/* An interrupted frame is looked up at its IP, and not at the byte before. */
	words[nr++] = walk->frame.ip + walk->frame.exact;
	for (i = 0; walk->others && i < UW_NR_REGS; i++)
		words[nr++] = walk->tracked.gpr[i];

	builder->copy->nr_frames = walk->nr_frames;
	builder->copy->head = new_chunk(builder, nr * sizeof(*words));
	return builder->copy->head;
}

/* Without memory for all of the stack, the copy ends early. */
static void copy_chunks(struct builder *builder, unsigned long live, const struct uw_copy *previous)
{
	struct uw_copy *copy = builder->copy;
	unsigned long address;

	for (address = copy->start; address < copy->end; address += CHUNK_SIZE) {
		struct chunk *chunk = previous ? chunk_at(previous, address) : NULL;

		if (copy_from_user_nofault(builder->buffer, (void __user *)address, CHUNK_SIZE)) {
			copy->chunks[copy->nr_chunks++] = NULL;
			continue;
		}

		if (address < live)
			memset(builder->buffer, 0, live - address);
		if (chunk && !memcmp(chunk->data, builder->buffer, CHUNK_SIZE))
			refcount_inc(&chunk->refs);
		else
			chunk = new_chunk(builder, CHUNK_SIZE);
		if (!chunk)
			return;
		copy->chunks[copy->nr_chunks++] = chunk;
	}
}

/* What lies past a stack's VMA may be a device, which must not be read. */
static unsigned long find_stack_end(unsigned long sp, const struct uw_copy *previous)
{
	struct mm_struct *mm = current->mm;
	unsigned long end = PAGE_ALIGN(sp + 1);
	const struct vm_area_struct *vma;

	if (mm->start_stack - sp < MAX_COPY_SIZE)
		return mm->start_stack + AROUND_SP;

	if (mmap_read_trylock(mm)) {
		vma = vma_lookup(mm, sp);
		if (vma && !(vma->vm_flags & (VM_IO | VM_PFNMAP)))
			end = vma->vm_end;
		mmap_read_unlock(mm);
	} else if (previous && sp >= previous->start - PAGE_SIZE && sp < previous->end) {
		end = previous->end;
	}
	return min(end, sp + MAX_COPY_SIZE);
}

/**
 * uw_copy_stack() - copy what a walk of the current address space needs to be resumed
 * @walk: a paused walk, with at most %UW_COPY_MAX_FRAMES frames
 * @task: whose stack it is
 * @previous: an earlier copy of that task's, or %NULL
 * @extra_bytes: what else the caller keeps for as long as the copy
 *
 * Context: Process context. It does not sleep.
 * Return: the copy; -ENOSPC if it would pass the memory limit; or %NULL.
 */
struct uw_copy *uw_copy_stack(const struct uw_walk *walk, struct task_struct *task,
			      const struct uw_copy *previous, size_t extra_bytes)
{
	void *buffer __free(kfree) = kmalloc(BUFFER_SIZE, UW_GFP_NOWAIT);
	struct builder builder = { .share = share_of(task), .has_probes = READ_ONCE(task->utask) };
	unsigned long live = walk->frame.sp - AROUND_SP, start, end;
	struct uw_copy *copy;
	size_t size;

	BUILD_BUG_ON(BUFFER_SIZE < CHUNK_SIZE);

	/* The space lasts for as long as the caller uses the mm. */
	scoped_guard(rcu)
		builder.space = uw_space_find(current->mm);
	if (!builder.space || live >= UW_USER_END)
		return NULL;

	start = round_down(live, CHUNK_SIZE);
	end = find_stack_end(walk->frame.sp, previous);
	size = struct_size(copy, chunks, DIV_ROUND_UP(end - start, CHUNK_SIZE));
	size = kmalloc_size_roundup(size);
	copy = buffer ? alloc_charged(&builder, size, size + extra_bytes) : NULL;
	if (!copy)
		return builder.over_limit ? ERR_PTR(-ENOSPC) : NULL;

	*copy = (struct uw_copy){
		.refs = REFCOUNT_INIT(1),
		.share = builder.share,
		.bytes = size + extra_bytes,
		/* Pairs with change_salt(). */
		.salt = smp_load_acquire(&builder.space->salt),
		.complete = true,
		.start = start,
		.end = end,
	};
	if (previous && (previous->salt != copy->salt || previous->share != copy->share ||
			 !previous->complete))
		previous = NULL;

	builder.copy = copy;
	builder.buffer = buffer;
	if (!copy_head(&builder, walk)) {
		uw_copy_put(copy);
		return builder.over_limit ? ERR_PTR(-ENOSPC) : NULL;
	}
	copy_chunks(&builder, live, previous);
	return copy;
}

/* A site also answers for the word itself, unless that is on the next page. */
static bool covers(const struct uw_site *site, unsigned long address)
{
	return address == site->address ||
	       (address == site->address + 1 && offset_in_page(address));
}

static const struct uw_site *find_in(struct uw_copy_reader *reader, const struct chunk *chunk,
				     unsigned long address)
{
	unsigned int i;

	for (i = 0; chunk && i < chunk->nr_sites && reader->budget-- > 0; i++) {
		if (covers(&chunk->sites[i], address))
			return &chunk->sites[i];
	}
	return NULL;
}

/**
 * uw_copy_find() - what was mapped at an address
 * @reader: the walk's view of the copy
 * @address: the current frame's IP, or the byte before it
 * @sp: that frame's stack pointer, below which the IP was most likely read
 *
 * Return: the site, or %NULL if there was no code.
 */
const struct uw_site *uw_copy_find(struct uw_copy_reader *reader, unsigned long address,
				   unsigned long sp)
{
	const struct uw_copy *copy = reader->copy;
	unsigned long index = (sp + AROUND_SP - copy->start) / CHUNK_SIZE + 1;
	const struct uw_site *site = NULL;

	if (reader->site && covers(reader->site, address))
		return reader->site;

	for (index = min_t(unsigned long, index, copy->nr_chunks); index && !site; index--)
		site = find_in(reader, copy->chunks[index - 1], address);
	site = site ?: find_in(reader, copy->head, address);
	if (site)
		reader->site = site;
	return site;
}

static bool read_stack(const struct uw_copy *copy, unsigned long address, void *to, size_t size)
{
	while (size) {
		const struct chunk *chunk = chunk_at(copy, address);
		size_t offset = address % CHUNK_SIZE, part = min(size, CHUNK_SIZE - offset);

		if (!chunk)
			return false;
		memcpy(to, chunk->data + offset, part);
		to += part;
		address += part;
		size -= part;
	}
	return true;
}

/* As uw_read_memory(), for the stack and for the code around the IP of @frame. */
bool uw_copy_read(struct uw_copy_reader *reader, const struct uw_frame *frame,
		  unsigned long address, unsigned long *value)
{
	const struct uw_site *site;
	unsigned long offset;

	if (read_stack(reader->copy, address, value, sizeof(*value)))
		return true;

	reader->absent = (address - reader->copy->start) / CHUNK_SIZE < reader->copy->nr_chunks;
	site = uw_copy_find(reader, frame->ip - !frame->exact, frame->sp) ?:
	       uw_copy_find(reader, frame->ip, frame->sp);
	if (!site)
		return false;

	offset = address - code_start(site);
	if (offset > sizeof(site->code) - sizeof(*value) ||
	    !(site->readable & BIT(offset / sizeof(long))) ||
	    !(site->readable & BIT(DIV_ROUND_UP(offset, sizeof(long)))))
		return false;

	memcpy(value, (const void *)site->code + offset, sizeof(*value));
	return true;
}

/* Gives the frames that the walk had when it was paused, and their mappings. */
void uw_copy_resume(const struct uw_copy *copy, u64 *frames, const struct uw_mapping **mappings)
{
	struct uw_copy_reader reader = UW_COPY_READER(copy);
	unsigned int i;

	memcpy(frames, copy->head->data, copy->nr_frames * sizeof(*frames));
	for (i = 0; i < copy->nr_frames; i++) {
		const struct uw_site *site = find_in(&reader, copy->head, frames[i] - 1) ?:
					     find_in(&reader, copy->head, frames[i]);

		mappings[i] = site ? site->mapping : NULL;
	}
}

/* Whether a word without a site surely pointed to no code. */
bool uw_copy_is_complete(const struct uw_copy *copy)
{
	return copy->complete;
}
