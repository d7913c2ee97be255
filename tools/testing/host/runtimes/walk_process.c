// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: walk_process [-n SAMPLES] [-i MICROSECONDS] [-s STEPS] [-t NAME] [-m FRAMES] [-a] [-w]
 *                     [-l|-L MICROSECONDS] PID
 *        walk_process -d|-D FILE
 *
 * Runs the module's walker and the converter on a real process of this machine; see thread.h.
 * It samples each running thread, or with -a each thread; with -t, only those of that name. With
 * -s, it then walks again after each of that many single steps. -m limits the native frames. With
 * -w, each round of samples waits for a line of input, and ends with an empty line.
 *
 * With -l, each stack waits that long as a copy for the table of libjvm, while its thread runs on.
 * With -L, the JVM is known from the start, and the stack waits at its first frame in libjvm.
 *
 * A stack is a line of the thread's ID, its end, and its frames from the innermost, all separated
 * by tabs. A native frame is FILE+0xOFFSET or 0xADDRESS; a named one is @FUNCTION|FILE|LINE.
 * -d prints what the converter says of a file, and -D writes the descriptor itself.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <unwind_user/cache.h>
#include <unwind_user/names.h>
#include <unwind_user/sframe_format.h>
#include <unwind_user/table.h>

#include "convert/convert.h"
#include "runtimes/runtimes.h"
#include "thread.h"

#define MAX_FRAMES	4096
#define MAX_MAPPINGS	1024
#define PAGE		4096UL
#define NR_PAGES	256
#define COPY_SIZE	(16 * PAGE)

struct mapping {
	unsigned long start, end, offset, bias;
	char *path;		/* NULL for generated code */
	struct uw_table *table;
	struct uw_runtime runtime;
};

static pid_t pid;
static struct mapping mappings[MAX_MAPPINGS];
static unsigned int nr_mappings;
static unsigned int max_frames = MAX_FRAMES;

/* Of the current walk, since a system call for each word would take too long. */
static struct {
	unsigned long address;
	u8 bytes[PAGE];
} pages[NR_PAGES];

static struct {
	unsigned int delay;
	bool knows_jvm;
	bool is_pausing;
	unsigned long start, size;
	u8 stack[COPY_SIZE];
} late;

static bool fetch(unsigned long address, void *to, size_t size)
{
	return process_vm_readv(pid, &(struct iovec){ to, size }, 1,
				&(struct iovec){ (void *)address, size }, 1, 0) == size;
}

bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	unsigned long start = address - address % PAGE, index = address / PAGE % NR_PAGES;

	if (uw_is_resumed(walk) && address >= late.start &&
	    address + sizeof(*value) <= late.start + late.size)
		return memcpy(value, late.stack + (address - late.start), sizeof(*value));
	if (!start || address % PAGE > PAGE - sizeof(*value))
		return fetch(address, value, sizeof(*value));
	if (pages[index].address != start && !fetch(start, pages[index].bytes, PAGE))
		return false;

	pages[index].address = start;
	memcpy(value, pages[index].bytes + address % PAGE, sizeof(*value));
	return true;
}

static void open_file(struct elf_file *file, int fd)
{
	struct error error;

	if (!elf_file_open(file, fd, &error))
		errx(1, "%s", error.text);
}

static int open_vdso(const struct mapping *mapping)
{
	int fd = memfd_create("vdso", 0);

	for (unsigned long at = mapping->start; at < mapping->end; at += PAGE) {
		u8 page[PAGE];

		if (!fetch(at, page, PAGE) || write(fd, page, PAGE) != PAGE)
			err(1, "vDSO");
	}
	return fd;
}

static void load(struct mapping *mapping)
{
	const struct uw_table_spec spec = {
		.abi = UW_SFRAME_ABI, .code_end = UINT64_MAX, .max_rows = UW_TABLE_MAX_ROWS,
	};
	int fd = *mapping->path == '[' ? open_vdso(mapping) : open(mapping->path, O_RDONLY);
	struct conversion result = {};
	struct elf_file file;
	struct error error;
	GElf_Phdr segment;

	open_file(&file, fd);
	if (!convert(&file, true, &result, &error) ||
	    uw_table_build(&(struct uw_section){ result.section.data, result.section.size }, 1,
			   &spec, &mapping->table))
		errx(1, "%s has no table", mapping->path);
	if (describe_runtime(&file, &mapping->runtime) && !uw_runtime_is_valid(&mapping->runtime))
		errx(1, "the descriptor of %s is not valid", mapping->path);

	for (size_t i = 0; gelf_getphdr(file.elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			mapping->bias = mapping->start - mapping->offset + segment.p_offset -
					segment.p_vaddr;
	}
	buffer_free(&result.section);
	elf_file_close(&file);
	close(fd);
}

static struct mapping *find_mapping(unsigned long address)
{
	for (struct mapping *mapping = mappings; mapping < mappings + nr_mappings; mapping++) {
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	}
	return NULL;
}

/* The processes of the tests unmap no code. */
static void read_mappings(void)
{
	char line[4096], path[4096], flags[8];
	struct mapping new, *old;
	FILE *maps;

	maps = open_maps(pid);
	while (maps && fgets(line, sizeof(line), maps) && nr_mappings < MAX_MAPPINGS) {
		new = (struct mapping){};
		*path = 0;
		if (sscanf(line, "%lx-%lx %7s %lx %*s %*s %[^\n]", &new.start, &new.end, flags,
			   &new.offset, path) < 4 || flags[2] != 'x' || new.start >= USER_END)
			continue;

		old = find_mapping(new.start);
		if (old) {
			old->end = new.end;
			continue;
		}
		if (*path == '/' || !strcmp(path, "[vdso]")) {
			new.path = strdup(path);
			load(&new);
		}
		mappings[nr_mappings++] = new;
	}
	if (maps)
		fclose(maps);
}

enum uw_code uw_find_code(struct uw_walk *walk, unsigned long address, const struct uw_rule **rule)
{
	const struct mapping *mapping = find_mapping(address);

	if (late.is_pausing && mapping &&
	    (mapping->runtime.kind == UW_RUNTIME_HOTSPOT || (!mapping->table && !late.knows_jvm)))
		return UW_CODE_NOT_READY;
	if (!mapping || !mapping->table)
		return mapping ? UW_CODE_GENERATED : UW_CODE_NONE;
	*rule = uw_table_find(mapping->table, address - mapping->bias);
	return UW_CODE_FOUND;
}

enum uw_code uw_code_in_slot(struct uw_walk *walk, unsigned long slot, unsigned long word)
{
	const struct uw_rule *rule;

	return uw_find_code(walk, word - 1, &rule);
}

/* As perf does, this takes the text that an ID had at first; and fails if it has another now. */
static void print_name(struct uw_walk *walk, const struct uw_name *name)
{
	char text[UW_TEXT_SIZE] = "?", id[20];
	ENTRY *known;

	walk->budget = UW_NAMES_BUDGET;
	snprintf(id, sizeof(id), "%llx", name->id);
	if (uw_spell_name(walk, name, text)) {
		known = hsearch((ENTRY){ id }, FIND);
		if (!known)
			hsearch((ENTRY){ strdup(id), strdup(text) }, ENTER);
		else if (strcmp(known->data, text))
			errx(1, "one ID for '%s' and '%s'", (char *)known->data, text);
	}
	for (char *tab = text; (tab = strchr(tab, '\t')); )
		*tab = '|';
	printf("\t@%s", text);
}

static void print_stack(pid_t tid, struct uw_walk *walk, const struct uw_names *names)
{
	const struct uw_name *name = names->at;

	printf("%d\t%d", tid, names->end);
	for (unsigned int i = 0; i < names->nr_frames; i++) {
		const struct mapping *mapping = find_mapping(walk->frames[i]);

		for (; name < names->at + names->nr && name->frame == i; name++)
			print_name(walk, name);
		if (mapping && mapping->path)
			printf("\t%s+%#llx", basename(mapping->path),
			       walk->frames[i] - mapping->bias);
		else
			printf("\t%#llx", walk->frames[i]);
	}
	putchar('\n');
}

static void forget_pages(void)
{
	for (unsigned int i = 0; i < NR_PAGES; i++)
		pages[i].address = 0;
}

/* Walks up to the table that is taken to be missing, and lets the thread go. Return: if it did. */
static bool pause_walk(pid_t tid, struct uw_walk *walk, struct uw_names *names)
{
	struct uw_instance jvm = walk->instances[UW_RUNTIME_HOTSPOT];

	if (!late.knows_jvm)
		walk->instances[UW_RUNTIME_HOTSPOT].runtime = NULL;
	walk->mode = UW_WALK_RESUMABLE;
	walk->cache = NULL;
	late.is_pausing = true;
	uw_walk(walk);
	late.is_pausing = false;
	if (walk->end != UNWIND_USER_NOT_READY) {
		release_thread(tid);
		return false;
	}

	late.start = walk->frame.sp & -PAGE;
	for (late.size = 0; late.size < COPY_SIZE; late.size += PAGE) {
		if (!fetch(late.start + late.size, late.stack + late.size, PAGE))
			break;
	}
	uw_walk_pause(walk);
	uw_start_names(walk, names);

	release_thread(tid);
	usleep(late.delay);
	forget_pages();
	walk->instances[UW_RUNTIME_HOTSPOT] = jvm;
	return true;
}

static void walk_thread(pid_t tid)
{
	static struct uw_mark marks[MAX_FRAMES];
	static struct uw_name room[MAX_FRAMES];
	static u64 frames[MAX_FRAMES];
	static struct uw_cache cache;
	static struct uw_memo memo;
	struct uw_names names = { .at = room, .max = MAX_FRAMES };
	struct uw_regs regs;
	struct uw_walk walk = {
		.regs = &regs, .frames = frames, .max_frames = max_frames, .user_end = USER_END,
		.cache = &cache, .salt = GOLDEN_RATIO_64, .marks = marks, .memo = &memo,
		.seed = 0x5bd1e9955bd1e995,
	};

	if (!read_registers(tid, &regs, &walk.thread_pointer))
		return;

	for (struct mapping *mapping = mappings; mapping < mappings + nr_mappings; mapping++) {
		if (mapping->runtime.kind)
			walk.instances[mapping->runtime.kind] =
				(struct uw_instance){ &mapping->runtime, mapping->bias };
	}
	forget_pages();

	if (late.delay && !pause_walk(tid, &walk, &names))
		return;
	uw_walk(&walk);
	if (!late.delay)
		uw_start_names(&walk, &names);
	uw_finish_names(&walk, &names);
	print_stack(tid, &walk, &names);
}

static void sample_thread(pid_t tid, unsigned int nr_steps)
{
	if (!stop_thread(pid, tid))
		return;

	read_mappings();
	do
		walk_thread(tid);
	while (nr_steps-- && step_thread(tid));
	if (!late.delay)
		release_thread(tid);
}

static bool is_wanted(pid_t tid, const char *wanted_name, bool even_asleep)
{
	char path[64], name[32] = "", state = 0;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", pid, tid);
	file = fopen(path, "r");
	if (!file)
		return false;
	if (fscanf(file, "%*d (%31[^)]) %c", name, &state) != 2)
		state = 'Z';
	fclose(file);
	return state != 'Z' && (even_asleep || state == 'R') &&
	       (!wanted_name || !strcmp(name, wanted_name));
}

static int describe(const char *path, bool raw)
{
	struct uw_runtime runtime;
	struct elf_file file;

	open_file(&file, open(path, O_RDONLY));
	if (!describe_runtime(&file, &runtime))
		return 0;
	if (raw)
		return !fwrite(&runtime, sizeof(runtime), 1, stdout);
	printf("%llu\t%d\t%s\n", runtime.kind, uw_runtime_is_valid(&runtime), runtime.about);
	return 0;
}

/* All that it loads is kept. */
const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

int main(int argc, char **argv)
{
	unsigned int nr_samples = 1, interval = 1000, nr_steps = 0;
	const char *name = NULL;
	bool even_asleep = false, on_cue = false;
	struct dirent *entry;
	char path[64];
	DIR *threads;
	int option;

	while ((option = getopt(argc, argv, "n:i:s:t:m:l:L:awd:D:")) > 0) {
		late.knows_jvm |= option == 'L';
		if (option == 'n')
			nr_samples = atoi(optarg);
		else if (option == 'i')
			interval = atoi(optarg);
		else if (option == 's')
			nr_steps = atoi(optarg);
		else if (option == 't')
			name = optarg;
		else if (option == 'a')
			even_asleep = true;
		else if (option == 'm')
			max_frames = min(atoi(optarg), MAX_FRAMES);
		else if (option == 'l' || option == 'L')
			late.delay = atoi(optarg);
		else if (option == 'w')
			on_cue = true;
		else
			return option == '?' ? 2 : describe(optarg, option == 'D');
	}
	if (optind != argc - 1)
		errx(2, "name one process");
	if (late.delay && nr_steps)
		errx(2, "a thread that has run on cannot be stepped");

	pid = atoi(argv[optind]);
	hcreate(1 << 20);
	read_mappings();
	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	while (nr_samples-- && (!on_cue || getchar() != EOF) && (threads = opendir(path))) {
		bool is_alive = false;

		while ((entry = readdir(threads))) {
			pid_t tid = atoi(entry->d_name);

			is_alive |= tid && is_wanted(tid, NULL, true);
			if (tid && is_wanted(tid, name, even_asleep))
				sample_thread(tid, nr_steps);
		}
		closedir(threads);
		if (on_cue)
			putchar('\n');
		fflush(stdout);
		if (!is_alive)
			break;
		usleep(interval);
	}
	return 0;
}
