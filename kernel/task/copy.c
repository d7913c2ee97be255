// SPDX-License-Identifier: GPL-2.0
/*
 * Copies what a paused walk needs to go on later: the rest of its stacks, and for each word in them
 * that points to code, the mapping and a few bytes of the code. So a copy holds no lock, file or
 * page of the process, which may map other code, exec or exit meanwhile.
 *
 * A task's outer frames seldom change between samples. So a copy is made of chunks, and shares
 * those that compare equal with the task's previous copy.
 */
#include <linux/cleanup.h>
#include <linux/hash.h>
#include <linux/sort.h>
#include <linux/uaccess.h>

#include <asm/unwind_user_task.h>

#include "base/core.h"
#include "chunk.h"
#include "mm/generated.h"
#include "mm/update.h"

#define MAX_CHUNKS	512
/* A copy ends after this many new sites, since it is made without a pause. */
#define MAX_SITES	8192
/* A stack whose end is not known is taken to end after this much without a return address. */
#define MAX_IDLE_CHUNKS	32
/* The current frame's IP and FP, and its other registers. */
#define REGISTER_WORDS	(2 + UW_NR_REGS)
#define MAX_HEAD_WORDS	(UW_COPY_MAX_FRAMES + REGISTER_WORDS)
#define SHARE_BITS	6

/* The &struct uw_copy is made last, when its size is known. */
struct builder {
	struct task_struct *task;
	const struct uw_copy *previous;	/* if its chunks can be shared */
	atomic_long_t *share;
	bool has_probes;
	bool compat;
	bool complete;
	bool over_limit;		/* that is why the last allocation failed */
	bool snapshot_refused;		/* so no more are asked for */
	unsigned long paused_at;	/* the address of the current frame's site */
	struct chunk *head;
	unsigned int nr_sites;
	unsigned int nr_chunks;
	struct chunk **chunks;
	/* These need no clearing. */
	struct uw_regions regions;
	unsigned long buffer[MAX_HEAD_WORDS];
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

static void put_chunk(atomic_long_t *share, struct chunk *chunk)
{
	unsigned int i;

	if (!chunk || !refcount_dec_and_test(&chunk->refs))
		return;

	for (i = 0; i < chunk->nr_sites; i++) {
		uw_mapping_put(chunk->sites[i].mapping);
		uw_mapping_put(chunk->sites[i].snapshot);
		uw_registration_put(chunk->sites[i].registration);
	}
	uncharge(share, chunk->bytes);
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

	put_chunk(copy->share, copy->head);
	for (i = 0; i < copy->nr_chunks; i++)
		put_chunk(copy->share, copy->chunks[i]);
	uncharge(copy->share, copy->bytes);
	kfree(copy);
}

size_t uw_copies_bytes(void)
{
	return atomic_long_read(&total_bytes);
}

/* Return: the address of the site that @word points to, or 0. Context: Under rcu_read_lock(). */
static unsigned long find_code(struct builder *builder, unsigned long word,
			       const struct uw_mapping **mapping)
{
	const struct uw_region *stack = &builder->regions.at[0];
	struct uw_space *space = builder->regions.space;
	enum uw_code code;

	word = uw_arch_untag(word, UW_USER_END);
	if (word <= PAGE_SIZE || word >= UW_USER_END || (word >= stack->start && word < stack->end))
		return 0;

	/* This may be the trampoline of a return probe, whose real address will be gone. */
	if (builder->has_probes && !offset_in_page(word)) {
		builder->complete = false;
		return 0;
	}

	code = uw_space_mapping(space, word - 1, mapping);
	if (code == UW_CODE_FOUND)
		return word - 1;
	if (code == UW_CODE_NONE && !offset_in_page(word))
		code = uw_space_mapping(space, word, mapping);
	if (code == UW_CODE_NOT_READY)
		builder->complete = false;
	return code == UW_CODE_FOUND ? word : 0;
}

static bool follows_call(const struct uw_site *site)
{
	unsigned long ip = site->address + 1, code;

	return read_code(site, ip - sizeof(code), &code) && uw_arch_ends_in_call(code, ip);
}

static bool fill_site(struct builder *builder, struct uw_site *site, unsigned long word)
{
	const struct uw_mapping *mapping;
	unsigned int i;

	/* The map's and the set's references last until the end of this. */
	guard(rcu)();
	*site = (struct uw_site){ .address = find_code(builder, word, &mapping) };
	if (!site->address)
		return false;

	site->mapping = (struct uw_mapping *)mapping;
	if (mapping)
		refcount_inc(&site->mapping->refs);
	site->registration = uw_space_registration(builder->regions.space, site->address, mapping);
	if (site->registration)
		refcount_inc(&site->registration->refs);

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

static bool needs_snapshot(const struct builder *builder, const struct uw_site *site)
{
	guard(rcu)();
	return !builder->compat && uw_mapping_may_be_generated(site->mapping, site->address) &&
	       !(site->registration && uw_table_find(site->registration->table, site->address));
}

static bool hold_snapshot(struct uw_space *space, struct uw_site *site)
{
	guard(rcu)();
	site->snapshot = uw_generated_find(space, site->address);
	if (site->snapshot)
		refcount_inc(&site->snapshot->refs);
	return site->snapshot;
}

/*
 * The code may have changed by the time that the walk gets here, so its snapshot cannot wait.
 * But a JIT has many pointers to its code and data that are not worth one.
 */
static void add_snapshot(struct builder *builder, struct uw_site *site)
{
	struct uw_space *space = builder->regions.space;
	struct uw_file *file;

	if (hold_snapshot(space, site) ||
	    (site->address != builder->paused_at && !follows_call(site)))
		return;
	if (builder->snapshot_refused || !uw_generated_may_update(space) || !uw_pin_module())
		return;

	file = uw_request_table(current->mm, builder->task, UW_WAIT_NEVER, site->address);
	module_put(THIS_MODULE);
	builder->snapshot_refused = IS_ERR_OR_NULL(file);
	if (!builder->snapshot_refused) {
		uw_file_put(file);
		hold_snapshot(space, site);
	}
}

/* Return: the word of @size bytes that is @index in the buffer. */
static unsigned long word_at(const struct builder *builder, size_t size, unsigned int index)
{
	return size == sizeof(long) ? builder->buffer[index] : ((u32 *)builder->buffer)[index];
}

static void add_sites(struct builder *builder, struct chunk *chunk, size_t word_size,
		      const unsigned long *points_to_code, unsigned int nr)
{
	unsigned int i;

	for_each_set_bit(i, points_to_code, nr) {
		struct uw_site *site = &chunk->sites[chunk->nr_sites];

		if (!fill_site(builder, site, word_at(builder, word_size, i)))
			continue;

		chunk->nr_sites++;
		builder->nr_sites++;
		chunk->has_call |= follows_call(site);
		if (needs_snapshot(builder, site)) {
			add_snapshot(builder, site);
			chunk->shareable = false;
		}
	}
}

/* Makes a chunk of the first @size bytes of the buffer. */
static struct chunk *new_chunk(struct builder *builder, size_t size, size_t word_size)
{
	DECLARE_BITMAP(points_to_code, CHUNK_SIZE / sizeof(u32)) = {};
	const struct uw_mapping *mapping;
	size_t before, bytes;
	struct chunk *chunk;
	unsigned int i, nr;

	BUILD_BUG_ON(MAX_HEAD_WORDS > CHUNK_SIZE / sizeof(u32) || MAX_HEAD_WORDS < CHUNK_WORDS);

	if (!memchr_inv(builder->buffer, 0, size))
		size = 0;
	nr = size / word_size;
	scoped_guard(rcu) {
		for (i = 0; i < nr; i++) {
			if (find_code(builder, word_at(builder, word_size, i), &mapping))
				__set_bit(i, points_to_code);
		}
	}

	before = struct_size(chunk, sites, bitmap_weight(points_to_code, nr));
	bytes = kmalloc_size_roundup(before + size);
	chunk = alloc_charged(builder, bytes, bytes);
	if (!chunk)
		return NULL;

	*chunk = (struct chunk){
		.refs = REFCOUNT_INIT(1),
		.bytes = bytes,
		.data = size ? memcpy((void *)chunk + before, builder->buffer, size) : NULL,
		.shareable = true,
	};
	add_sites(builder, chunk, word_size, points_to_code, nr);
	return chunk;
}

static bool copy_head(struct builder *builder, const struct uw_walk *walk)
{
	unsigned long *words = builder->buffer, *registers = words + walk->nr_frames;
	DECLARE_BITMAP(leads, REGISTER_WORDS);
	unsigned int i, nr = 0;

	memcpy(words, walk->frames, walk->nr_frames * sizeof(*words));
	/* An interrupted frame is looked up at its IP, and not at the byte before. */
	registers[nr++] = walk->frame.ip + walk->frame.exact;
	registers[nr++] = walk->frame.fp;
	for (i = 0; walk->others && i < UW_NR_REGS; i++)
		registers[nr++] = walk->tracked.gpr[i];

	builder->head = new_chunk(builder, (walk->nr_frames + nr) * sizeof(*words), sizeof(*words));
	bitmap_fill(leads, nr);
	if (builder->head && !builder->compat)
		uw_regions_follow(&builder->regions, builder->regions.at, registers, leads, nr);
	return builder->head;
}

static bool equals_buffer(const struct builder *builder, const struct chunk *chunk)
{
	return chunk->data ? !memcmp(chunk->data, builder->buffer, CHUNK_SIZE) :
			     !memchr_inv(builder->buffer, 0, CHUNK_SIZE);
}

/*
 * Return: a chunk for the buffer, which was read from @address; %NULL without memory. The links
 * between stacks lie near pointers to code, so other words are not followed unless @near_code.
 */
static struct chunk *get_chunk(struct builder *builder, const struct uw_region *region,
			       unsigned long address, bool near_code)
{
	struct chunk *chunk = builder->previous ? chunk_at(builder->previous, address) : NULL;
	DECLARE_BITMAP(leads, CHUNK_WORDS);

	if (chunk && chunk->shareable && equals_buffer(builder, chunk)) {
		refcount_inc(&chunk->refs);
		bitmap_copy(leads, chunk->leads, CHUNK_WORDS);
		uw_regions_follow(&builder->regions, region, builder->buffer, leads, CHUNK_WORDS);
		return chunk;
	}

	chunk = new_chunk(builder, CHUNK_SIZE, builder->compat ? sizeof(u32) : sizeof(long));
	if (!chunk)
		return NULL;

	chunk->address = address;
	if (region->kind == UW_REGION_LINK) {
		chunk->shareable = false;
	} else if (chunk->data && (chunk->nr_sites || near_code) && !builder->compat) {
		bitmap_fill(chunk->leads, CHUNK_WORDS);
		chunk->shareable &= uw_regions_follow(&builder->regions, region, builder->buffer,
						      chunk->leads, CHUNK_WORDS);
	}
	return chunk;
}

/* Whether a region before @region has had the chunk at @address copied. */
static bool is_copied(const struct builder *builder, const struct uw_region *region,
		      unsigned long address)
{
	while (region-- > builder->regions.at) {
		if (address + CHUNK_SIZE > region->start && address < region->end)
			return true;
	}
	return false;
}

/* Moves the end of @region to where the copying has stopped. Return: %false without memory. */
static bool copy_region(struct builder *builder, struct uw_region *region)
{
	unsigned long address = round_down(region->start, CHUNK_SIZE);
	unsigned int nr_idle = 0;
	bool near_code = true;

	for (; address < region->end; address += CHUNK_SIZE) {
		struct chunk *chunk;

		if (is_copied(builder, region, address))
			continue;
		if (copy_from_user_nofault(builder->buffer, (void __user *)address, CHUNK_SIZE)) {
			if (region->kind != UW_REGION_STACK && address > region->start)
				break;
			continue;
		}
		if (region->kind == UW_REGION_OPEN_STACK && nr_idle++ == MAX_IDLE_CHUNKS)
			break;

		/* What has returned would keep the chunk from being shared. Go packs its stacks. */
		if (address < region->start && region == builder->regions.at &&
		    !builder->regions.nr_threads)
			memset(builder->buffer, 0, region->start - address);

		chunk = builder->nr_chunks < MAX_CHUNKS && builder->nr_sites < MAX_SITES ?
			get_chunk(builder, region, address, near_code) : NULL;
		if (!chunk) {
			region->end = address;
			return false;
		}

		builder->chunks[builder->nr_chunks++] = chunk;
		near_code = chunk->nr_sites;
		if (chunk->has_call)
			nr_idle = 0;
	}
	region->end = min(region->end, address);
	return true;
}

static int compare_chunks(const void *one, const void *other)
{
	const struct chunk *const *a = one, *const *b = other;

	return (*a)->address > (*b)->address ? 1 : -1;
}

/* Takes the builder's chunks over. Return: %NULL without memory. */
static struct uw_copy *finish_copy(struct builder *builder, size_t extra_bytes)
{
	struct uw_copy *copy;
	size_t size = kmalloc_size_roundup(struct_size(copy, chunks, builder->nr_chunks));

	copy = alloc_charged(builder, size, size + extra_bytes);
	if (!copy)
		return NULL;

	*copy = (struct uw_copy){
		.refs = REFCOUNT_INIT(1),
		.share = builder->share,
		.bytes = size + extra_bytes,
		.complete = builder->complete,
		.head = builder->head,
		.stack = builder->regions.at[0],
		.nr_chunks = builder->nr_chunks,
	};
	memcpy(copy->chunks, builder->chunks, builder->nr_chunks * sizeof(*copy->chunks));
	if (builder->regions.nr > 1)
		sort(copy->chunks, copy->nr_chunks, sizeof(*copy->chunks), compare_chunks, NULL);
	return copy;
}

static struct uw_copy *build(struct builder *builder, const struct uw_walk *walk,
			     size_t extra_bytes)
{
	struct uw_regions *regions = &builder->regions;
	struct uw_copy *copy = NULL;
	unsigned int i;

	if (copy_head(builder, walk)) {
		/* Without memory for all of them, the copy ends early. */
		for (i = 0; i < regions->nr && copy_region(builder, &regions->at[i]); i++)
			;
		copy = finish_copy(builder, extra_bytes);
	}
	if (copy)
		return copy;

	put_chunk(builder->share, builder->head);
	for (i = 0; i < builder->nr_chunks; i++)
		put_chunk(builder->share, builder->chunks[i]);
	return builder->over_limit ? ERR_PTR(-ENOSPC) : NULL;
}

/* One that is supported needs no snapshots of its code. */
static bool may_have_jvm(struct uw_space *space)
{
	const struct uw_mapping *mapping;
	struct uw_instance instance;

	guard(rcu)();
	uw_space_mapping(space, READ_ONCE(space->runtimes[UW_RUNTIME_HOTSPOT]), &mapping);
	return uw_mapping_runtime(mapping, UW_RUNTIME_HOTSPOT, &instance) != UW_CODE_NONE;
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
	struct builder *builder __free(kfree) = kmalloc(sizeof(*builder), UW_GFP_NOWAIT);
	struct chunk **chunks __free(kfree) = kmalloc_array(MAX_CHUNKS, sizeof(*chunks),
							    UW_GFP_NOWAIT);
	struct uw_space *space;
	struct uw_copy *copy;
	u64 salt;

	/* The space lasts for as long as the caller uses the mm. */
	scoped_guard(rcu)
		space = uw_space_find(current->mm);
	if (!builder || !chunks || !space || walk->frame.sp - UW_AROUND_SP >= UW_USER_END)
		return NULL;

	/* Pairs with change_salt(). */
	salt = smp_load_acquire(&space->salt);
	memset(builder, 0, offsetof(struct builder, regions));
	builder->task = task;
	builder->share = share_of(task);
	builder->has_probes = READ_ONCE(task->utask);
	builder->compat = walk->compat;
	builder->paused_at = walk->frame.ip - !walk->frame.exact;
	builder->complete = true;
	builder->snapshot_refused = may_have_jvm(space);
	builder->chunks = chunks;
	if (previous && previous->salt == salt && previous->share == builder->share &&
	    previous->complete)
		builder->previous = previous;
	uw_regions_init(&builder->regions, space, walk->frame.sp,
			previous ? &previous->stack : NULL);

	copy = build(builder, walk, extra_bytes);
	if (!IS_ERR_OR_NULL(copy)) {
		copy->salt = salt;
		copy->nr_frames = walk->nr_frames;
	}
	return copy;
}
