// SPDX-License-Identifier: GPL-2.0
/*
 * A location in a file is the same for all processes, wherever they have mapped it. Those are named
 * from the file that files.c finds. perf names the rest: the kernel, the vDSO and generated code.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <perf/event.h>

#include "files.h"
#include "inlines.h"
#include "locations.h"
#include "output.h"
#include "set.h"
#include "symbols.h"
#include "util/dso.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/runtime-frames.h"
#include "util/symbol.h"
#include "util/thread.h"

#define CACHE_BITS	16
#define NR_EPOCHS	4096
/* In place of a device's major number, which has 12 bits. */
#define FILE_NUMBER	0x10000
#define PROCESS_ID	0x10001

struct mapping_key {
	const struct dso *dso;	/* they are never freed */
	u64 offset;
	u64 size;		/* without a dso, an enum nowhere */
};

enum nowhere { IN_USER, IN_KERNEL, IN_RUNTIME };

static const char *const nowhere_names[] = { "[unknown]", "[kernel]", "[runtime]" };

struct mapping {
	struct map *map;	/* the first one like it; NULL for addresses that are in none */
	struct file *file;
};

struct location {
	u64 mapping;
	u64 distance;		/* from its start; in a runtime, its struct runtime_frame */
};

/* Saves the search of a process's maps. */
struct recent {
	u64 address;
	u64 epoch;
	pid_t pid;
	u32 location;
};

struct naming naming;

static struct set mappings = SET_OF(struct mapping);
static struct set locations;
static struct recent cache[1 << CACHE_BITS];
static u64 epochs[NR_EPOCHS];

/*
 * perf takes files of one path for the same unless both have build IDs or both have inodes, and
 * generated code for the same if its processes have one ID in their namespaces. So it is given
 * identities of our own.
 */
int locations__map(struct machine *machine, const struct perf_record_mmap2 *mmap,
		   struct perf_sample *sample)
{
	u32 number = files__add(mmap);
	struct perf_record_mmap2 copy;

	memcpy(&copy, mmap, min_t(size_t, mmap->header.size, sizeof(copy)));
	copy.filename[PATH_MAX - 1] = 0;
	copy.header.misc &= ~PERF_RECORD_MISC_MMAP_BUILD_ID;
	copy.maj = number ? FILE_NUMBER : PROCESS_ID;
	copy.min = 0;
	copy.ino = number ?: mmap->pid;
	copy.ino_generation = 0;
	locations__forget(mmap->pid);
	return machine__process_mmap2_event(machine, (union perf_event *)&copy, sample);
}

void locations__forget(pid_t pid)
{
	epochs[(u32)pid % NR_EPOCHS]++;
}

u64 locations__epoch(pid_t pid)
{
	return epochs[(u32)pid % NR_EPOCHS];
}

static struct file *file_of(struct map *map)
{
	const struct dso *dso = map__dso(map);
	const struct dso_id *id = dso__id_const(dso);
	struct file *file = id->maj == FILE_NUMBER ? files__get(id->ino) : NULL;

	/* Older recordings have the build IDs in their header. */
	if (file && !build_id__is_defined(&file->build_id))
		file->build_id = *dso__bid(dso);
	return file;
}

static u32 look_up(struct thread *thread, bool in_kernel, u64 address)
{
	struct maps *maps = thread__maps(thread);
	struct location location = { .distance = address };
	struct mapping_key key = {};
	struct mapping *mapping;
	struct map *map;

	map = maps__find(in_kernel ? machine__kernel_maps(maps__machine(maps)) : maps, address);
	if (map) {
		key = (struct mapping_key){ map__dso(map), map__pgoff(map), map__size(map) };
		if (map__mapping_type(map) == MAPPING_TYPE__IDENTITY)
			key.offset = map__start(map);
		location.distance -= map__start(map);
	} else if (in_kernel) {
		key.size = IN_KERNEL;
	} else if (UNWIND_USER_IS_ID(address)) {
		/* Each instruction of a line has an ID of its own. Its name has come by now. */
		key.size = IN_RUNTIME;
		location.distance = (unsigned long)runtime_frames__find(address);
	}

	location.mapping = set__add(&mappings, &key, sizeof(key));
	mapping = set__value(&mappings, location.mapping);
	if (map && !mapping->map)
		*mapping = (struct mapping){ map__get(map), file_of(map) };
	if (naming.live && mapping->file && !mapping->file->was_sought)
		file__hold(mapping->file, thread__pid(thread), map__start(map), map__end(map));
	map__put(map);
	return set__add(&locations, &location, sizeof(location));
}

u32 locations__find(struct thread *thread, bool in_kernel, u64 address)
{
	pid_t pid = in_kernel ? KERNEL_PID : thread__pid(thread);
	struct recent *recent = &cache[hash_64(address + pid, CACHE_BITS)];
	/* An entry of zeroes must not match. */
	u64 epoch = locations__epoch(pid) + 1;

	if (recent->address != address || recent->pid != pid || recent->epoch != epoch) {
		/* A name that could not be read or sent may come with a later sample. */
		if (UNWIND_USER_IS_ID(address) && !runtime_frames__find(address))
			epoch = 0;
		*recent = (struct recent){ .address = address, .epoch = epoch, .pid = pid };
		recent->location = look_up(thread, in_kernel, address);
	}
	return recent->location;
}

static void print_scope(const struct scope *scope)
{
	char *name = scope->symbol ? dso__demangle_sym(NULL, 0, scope->symbol) : NULL;

	output__text(name ?: scope->symbol);
	output__text(scope->symbol);
	output__text(scope->source);
	output__number(max(scope->line, 0));
	free(name);
}

static void print_in_file(const struct symbols *symbols, struct inlines *inlines, u64 offset)
{
	u64 address = symbols__address(symbols, offset);
	struct scope scopes[MAX_SCOPES];
	int nr = inlines ? inlines__find(inlines, address, scopes) : 0;

	if (!nr)
		scopes[nr++] = (struct scope){};
	scopes[0].symbol = symbols__name(symbols, address) ?: scopes[0].symbol;
	while (nr--)
		print_scope(&scopes[nr]);
}

static void print_by_perf(struct machine *machine, struct map *map, u64 address)
{
	struct dso *dso = map__dso(map);
	struct symbol *symbol;

	/* Reading kallsyms may replace the kernel's maps. BPF programs have one symbol each. */
	if (dso__kernel(dso) && !__map__is_bpf_prog(map) && !__map__is_ool(map) &&
	    machine__kernel_map(machine)) {
		map__load(machine__kernel_map(machine));
		symbol = machine__find_kernel_symbol(machine, address, NULL);
	} else {
		symbol = map__find_symbol(map, map__map_ip(map, address));
	}
	if (!symbol)
		return;

	output__text(symbol->name);
	output__text(symbol->name);
	output__text(NULL);
	output__number(0);
}

static void print_in_runtime(const struct runtime_frame *frame)
{
	if (!frame)
		return;

	output__text(frame->function);
	output__text(frame->function);
	output__text(frame->file);
	output__number(frame->line);
}

static void print_mapping(u32 number)
{
	const struct mapping_key *key = set__key(&mappings, number, NULL);
	const struct mapping *mapping = set__value(&mappings, number);
	const struct file *file = mapping->file;
	struct map *map = mapping->map;
	char hex[SBUILD_ID_SIZE] = "";

	if (map)
		build_id__snprintf(file ? &file->build_id : dso__bid(key->dso), hex, sizeof(hex));

	output__begin("mapping");
	output__number(number);
	output__number(map ? map__start(map) : 0);
	output__number(map ? map__start(map) + key->size : 0);
	output__number(file ? key->offset : 0);
	output__text(hex);
	if (map)
		output__text(file ? file->path : dso__name(key->dso));
	else
		output__text(nowhere_names[key->size]);
	output__number(!file || file->symbols);
	output__end();
}

static const struct location *location_of(u32 number)
{
	return set__key(&locations, number, NULL);
}

static const struct mapping *mapping_of(u32 number)
{
	return set__value(&mappings, location_of(number)->mapping);
}

/* By file, and within it by address. */
static int compare_locations(const void *first, const void *second)
{
	u32 a = *(const u32 *)first, b = *(const u32 *)second;
	const struct location *x = location_of(a), *y = location_of(b);

	if (mapping_of(a)->file != mapping_of(b)->file)
		return mapping_of(a)->file < mapping_of(b)->file ? -1 : 1;
	if (x->mapping != y->mapping)
		return x->mapping < y->mapping ? -1 : 1;
	return (x->distance > y->distance) - (x->distance < y->distance);
}

/* Return: how many of the @nr locations in @order were printed, which are those of one file. */
static u32 print_file(struct machine *machine, const u32 *order, u32 nr)
{
	struct file *file = mapping_of(order[0])->file;
	struct inlines *inlines = NULL;
	Dwfl_Module *module = NULL;
	Dwfl *dwfl = NULL;
	u32 i;

	if (file && !file->is_done)
		module = file__open(file, &dwfl);
	if (module && !file->symbols)
		file->symbols = symbols__read(module);
	if (module && naming.inlines)
		inlines = inlines__read(module);
	if (module)
		file->is_done = !inlines;

	for (i = 0; i < nr && mapping_of(order[i])->file == file; i++) {
		const struct location *location = location_of(order[i]);
		struct map *map = mapping_of(order[i])->map;
		const struct mapping_key *key = set__key(&mappings, location->mapping, NULL);
		bool in_runtime = !map && key->size == IN_RUNTIME;
		u64 address = location->distance + (map ? map__start(map) : 0);

		if (!(i % 64))
			output__progress("names", locations.nr - nr + i, locations.nr);
		output__begin("location");
		output__number(order[i]);
		output__number(location->mapping);
		output__number(in_runtime ? 0 : address);
		if (in_runtime)
			print_in_runtime((const struct runtime_frame *)address);
		else if (file && file->symbols)
			print_in_file(file->symbols, inlines, map__pgoff(map) + location->distance);
		else if (map && !file)
			print_by_perf(machine, map, address);
		output__end();
	}
	inlines__delete(inlines);
	dwfl_end(dwfl);
	return i;
}

/* A JIT goes on adding to its /tmp/perf-PID.map. */
static void forget_generated_names(struct dso *dso)
{
	if (!is_perf_pid_map_name(dso__name(dso)))
		return;
	symbols__delete(dso__symbols(dso));
	dso__reset_find_symbol_cache(dso);
	RC_CHK_ACCESS(dso)->loaded = false;
}

void locations__print(struct machine *machine)
{
	u32 *order = checked(calloc(locations.nr + 1, sizeof(*order)));

	for (u32 i = 0; i < locations.nr; i++)
		order[i] = i;
	qsort(order, locations.nr, sizeof(*order), compare_locations);
	for (u32 i = 0; i < locations.nr; )
		i += print_file(machine, order + i, locations.nr - i);
	free(order);

	for (u32 i = 0; i < mappings.nr; i++) {
		struct mapping *mapping = set__value(&mappings, i);

		print_mapping(i);
		if (mapping->map)
			forget_generated_names(map__dso(mapping->map));
		map__put(mapping->map);
	}
	set__clear(&mappings);
	set__clear(&locations);
	memset(cache, 0, sizeof(cache));
	files__release();
}
