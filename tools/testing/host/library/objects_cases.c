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

/* A chain of calls through libraries. Its return addresses fill @truth from the end down. */
static __thread struct {
	unsigned int nr_hops, nr_done;
	typeof(hop) *hops[MAX_HOPS];
	void *truth[MAX_FRAMES];
	int first;
	struct trace seen;
} chain;

static own_frame void go_on(void *hops_caller)
{
	if (hops_caller) {
		chain.truth[--chain.first] = hops_caller;
		chain.truth[--chain.first] = __builtin_return_address(0);
	} else {
		struct trace above;

		above.nr = backtrace(above.frames, MAX_FRAMES) - 1;
		chain.first = MAX_FRAMES - above.nr;
		memcpy(&chain.truth[chain.first], &above.frames[1], above.nr * sizeof(void *));
		chain.nr_done = 0;
	}

	if (chain.nr_done < chain.nr_hops) {
		chain.hops[chain.nr_done++](go_on);
	} else {
		chain.seen.nr = unwind_user_backtrace(chain.seen.frames, MAX_FRAMES);
		chain.truth[--chain.first] = chain.seen.frames[0];
	}
}

/* The trace has to be whole, or with @nr_frames other than 0 to end after that many. */
static void check_chain(int nr_frames)
{
	for (int i = 0; i < 2; i++) {
		go_on(NULL);
		check_trace(&chain.seen, &chain.truth[chain.first],
			    nr_frames ?: MAX_FRAMES - chain.first);
	}
}

/* Only libgcc can unwind "odd", and it cannot reach it through a library that has only SFrame. */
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
	for (chain.nr_hops = 0; chain.nr_hops < MAX_HOPS; chain.nr_hops++)
		nr_orders *= ARRAY_SIZE(kinds);

	while (nr_orders--) {
		for (unsigned int i = 0, rest = nr_orders; i < MAX_HOPS; i++) {
			order[i] = rest % ARRAY_SIZE(kinds);
			rest /= ARRAY_SIZE(kinds);
			chain.hops[i] = hops[order[i]];
		}
		CASE("%s, %s, %s, %s", kinds[order[0]], kinds[order[1]], kinds[order[2]],
		     kinds[order[3]]);
		check_chain(frames_to_limit(order));
	}
}

TEST(code_without_any_table_ends_the_trace)
{
	chain.nr_hops = 1;
	chain.hops[0] = open_hop("bare").hop;
	check_chain(2);
}

/* Return: where the library's function made its call. */
static void *visit(const char *kind)
{
	struct library library = open_hop(kind);

	chain.nr_hops = 2;
	chain.hops[0] = library.hop;
	chain.hops[1] = library.hop;
	check_chain(0);
	assert(!dlclose(library.handle));
	return chain.seen.frames[1];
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
	chain.nr_hops = 1;
	chain.hops[0] = dlsym(dlopen(name, RTLD_NOW), "hop");
	check_chain(0);
}

static const char *const twins[] = { "dwarf", "twin", "no_id", "twin_no_id" };

TEST(dlclose_leaves_no_stale_rule)
{
	for (size_t i = 0; i < 4 * ARRAY_SIZE(twins); i += 2) {
		void *place = visit(twins[i % ARRAY_SIZE(twins)]);

		/* A stale rule could only show if the second library has the same address. */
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
