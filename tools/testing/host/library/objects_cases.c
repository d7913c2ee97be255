// SPDX-License-Identifier: GPL-2.0
/* Stacks through libraries of each kind, and libraries that come and go. */
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "traces.h"

#define MAX_HOPS	4
#define NR_THREADS	8
#define FAR_AWAY	BIT(40)

/* No assembler here writes SFrame for s390x. */
static const char *const kinds[] = {
	"dwarf", "odd",
#if defined(__x86_64__) || (defined(__aarch64__) && defined(HAVE_NEW_BINUTILS))
	"both", "sframe",
#endif
#ifdef __x86_64__
	"sframe_v1",
#endif
};

/* A way through some libraries. The return addresses are kept from the end of @truth down. */
static __thread struct {
	unsigned int nr_hops, nr_done;
	typeof(hop) *hops[MAX_HOPS];
	void *truth[MAX_FRAMES];
	int first;
	struct trace seen;
} way;

static own_frame void go_on(void *hops_caller)
{
	if (hops_caller) {
		way.truth[--way.first] = hops_caller;
		way.truth[--way.first] = __builtin_return_address(0);
	} else {
		struct trace above;

		above.nr = backtrace(above.frames, MAX_FRAMES) - 1;
		way.first = MAX_FRAMES - above.nr;
		memcpy(&way.truth[way.first], &above.frames[1], above.nr * sizeof(void *));
		way.nr_done = 0;
	}

	if (way.nr_done < way.nr_hops) {
		way.hops[way.nr_done++](go_on);
	} else {
		way.seen.nr = unwind_user_backtrace(way.seen.frames, MAX_FRAMES);
		way.truth[--way.first] = way.seen.frames[0];
	}
}

/* The trace has to be whole, or with @nr_frames other than 0 to end after that many. */
static void check_way(int nr_frames)
{
	for (int i = 0; i < 2; i++) {
		go_on(NULL);
		check_trace(&way.seen, &way.truth[way.first], nr_frames ?: MAX_FRAMES - way.first);
	}
}

/* libgcc cannot get past an object without CFI, to an expression that only it can follow. */
static int frames_to_limit(const unsigned int *order)
{
	bool past_libgcc = false;

	for (int i = MAX_HOPS - 1; i >= 0; i--) {
		if (past_libgcc && !strcmp(kinds[order[i]], "odd"))
			return 2 * (MAX_HOPS - i);
		past_libgcc = past_libgcc || strstr(kinds[order[i]], "sframe");
	}
	return 0;
}

TEST(sframe_and_dwarf_in_each_order)
{
	typeof(hop) *hops[ARRAY_SIZE(kinds)];
	unsigned int nr_orders = 1, order[MAX_HOPS];

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		hops[i] = open_hop(kinds[i]).hop;
	for (way.nr_hops = 0; way.nr_hops < MAX_HOPS; way.nr_hops++)
		nr_orders *= ARRAY_SIZE(kinds);

	while (nr_orders--) {
		for (unsigned int i = 0, rest = nr_orders; i < MAX_HOPS; i++) {
			order[i] = rest % ARRAY_SIZE(kinds);
			rest /= ARRAY_SIZE(kinds);
			way.hops[i] = hops[order[i]];
		}
		CASE("%s, %s, %s, %s", kinds[order[0]], kinds[order[1]], kinds[order[2]],
		     kinds[order[3]]);
		check_way(frames_to_limit(order));
	}
}

TEST(code_without_any_table_ends_the_trace)
{
	way.nr_hops = 1;
	way.hops[0] = open_hop("bare").hop;
	check_way(2);
}

/* Return: where the library's function made its call. */
static void *visit(const char *kind)
{
	struct library library = open_hop(kind);

	way.nr_hops = 2;
	way.hops[0] = library.hop;
	way.hops[1] = library.hop;
	check_way(0);
	assert(!dlclose(library.handle));
	return way.seen.frames[1];
}

static const char *path_of(struct library library)
{
	Dl_info info;

	assert(dladdr(library.hop, &info));
	return info.dli_fname;
}

/* The copy is as patchelf leaves a file: its program headers are at its end, far from the rest. */
TEST(program_headers_that_were_moved)
{
	int original = open(path_of(open_hop("dwarf")), O_RDONLY), copy = memfd_create("moved", 0);
	static char file[1 << 18];
	Elf64_Ehdr *header = (void *)file;
	ssize_t size = read(original, file, sizeof(file));
	char name[32];

	ASSERT_TRUE(size > 0 && size < sizeof(file));
	ASSERT_GT(pwrite(copy, file + header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr),
			 FAR_AWAY), 0);
	header->e_phoff = FAR_AWAY;
	ASSERT_EQ(write(copy, file, size), size);

	sprintf(name, "/proc/self/fd/%d", copy);
	way.nr_hops = 1;
	way.hops[0] = dlsym(dlopen(name, RTLD_NOW), "hop");
	check_way(0);
}

static const char *const twins[] = { "dwarf", "twin", "no_id", "twin_no_id" };

TEST(dlclose_leaves_no_stale_rule)
{
	for (size_t i = 0; i < 4 * ARRAY_SIZE(twins); i += 2) {
		void *place = visit(twins[i % ARRAY_SIZE(twins)]);

		/* Otherwise this would prove nothing. */
		ASSERT_EQ(visit(twins[(i + 1) % ARRAY_SIZE(twins)]), place);
	}
}

static void *visit_all(void *first)
{
	for (size_t i = 0; i < 300; i++) {
		visit(twins[((size_t)first + i) % ARRAY_SIZE(twins)]);
		check_against_glibc();
	}
	return NULL;
}

TEST(threads_open_and_close_libraries)
{
	pthread_t threads[NR_THREADS];

	for (size_t i = 0; i < NR_THREADS; i++)
		ASSERT_EQ(pthread_create(&threads[i], NULL, visit_all, (void *)i), 0);
	for (size_t i = 0; i < NR_THREADS; i++)
		ASSERT_EQ(pthread_join(threads[i], NULL), 0);
}
