// SPDX-License-Identifier: GPL-2.0
/* Code keeps its rules, and only its own, whatever is done to its mapping. */
#include <dlfcn.h>
#include <link.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define PAGE		4096UL
#define HUGE_PAGE	(2UL << 20)

static char *text_start, *text_end;

/* The first object is the program. */
static int find_text(struct dl_phdr_info *object, size_t size, void *unused)
{
	const Elf64_Phdr *segment = object->dlpi_phdr;

	while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
		segment++;
	text_start = (char *)((object->dlpi_addr + segment->p_vaddr) & -PAGE);
	text_end = (char *)((object->dlpi_addr + segment->p_vaddr + segment->p_memsz + PAGE - 1) &
			    -PAGE);
	return 1;
}

FIXTURE(mappings) {
	struct recorder *recorder;
};

FIXTURE_VARIANT(mappings) {
	bool warm;	/* the module has walked the code before the change */
};

FIXTURE_VARIANT_ADD(mappings, before_the_first_sample) { false };
FIXTURE_VARIANT_ADD(mappings, between_samples) { true };

FIXTURE_SETUP(mappings)
{
	dl_iterate_phdr(find_text, NULL);
	stay_on_this_cpu();
	self->recorder = recorder_open(marker_event(), THIS_THREAD);
}

TEARDOWN_RESTORES_SETTINGS(mappings)

static hop_fn *load_hop(const char *path, struct recorder *recorder, bool warm)
{
	void *library = dlopen(fresh_copy(path, NULL), RTLD_NOW);
	hop_fn *hop = library ? dlsym(library, "hop") : NULL;

	REQUIRE(hop && (!warm || walks_through(recorder, hop)));
	return hop;
}

#define LOAD_HOP(path)	load_hop(path, self->recorder, variant->warm)

static void *round_down(void *address, unsigned long size)
{
	return (void *)((unsigned long)address & -size);
}

static unsigned long offset_in_library(void *address)
{
	Dl_info info;

	REQUIRE(dladdr(address, &info));
	return address - info.dli_fbase;
}

/* As the libraries do that put text on huge pages. */
static void move_to_anonymous(void *start, size_t used, size_t size, int flags)
{
	void *copy = map_anonymous(size, PROT_READ | PROT_WRITE, flags);

	memcpy(copy, start, used);
	REQUIRE(!mprotect(copy, size, PROT_READ | PROT_EXEC));
	REQUIRE(mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == start);
}

TEST_F(mappings, another_library_is_mapped_over_it)
{
	hop_fn *hop = LOAD_HOP("./libhop.so");
	void *page = round_down(hop, PAGE);

	ASSERT_EQ(page, mmap(page, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
			     open("./libhop_large.so", O_RDONLY), offset_in_library(page)));
	EXPECT_TRUE(walks_through(self->recorder, hop));
}

TEST_F(mappings, another_library_is_moved_over_it)
{
	hop_fn *hop = LOAD_HOP("./libhop.so"), *other = LOAD_HOP("./libhop_large.so");
	void *page = round_down(hop, PAGE);

	ASSERT_EQ(page, mremap(round_down(other, PAGE), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED,
			       page));
	EXPECT_TRUE(walks_through(self->recorder, hop));
}

TEST_F(mappings, text_is_moved_elsewhere)
{
	void *hop = LOAD_HOP("./libhop.so"), *page = round_down(hop, PAGE);
	void *target = map_anonymous(PAGE, PROT_NONE, MAP_PRIVATE);

	ASSERT_EQ(target, mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target));
	EXPECT_TRUE(walks_through(self->recorder, target + (hop - page)));
	/* The loader would run the library's destructors at exit. */
	ASSERT_EQ(page, mremap(target, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page));
}

TEST_F(mappings, text_is_split_by_mprotect)
{
	hop_fn *hop = LOAD_HOP("./libhop.so");
	char *page;

	for (page = text_start; page < text_end; page += 2 * PAGE)
		REQUIRE(!mprotect(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC));
	EXPECT_TRUE(walks_through(self->recorder, hop));

	REQUIRE(!mprotect(round_down(hop, PAGE), PAGE, PROT_NONE));
	REQUIRE(!mprotect(round_down(hop, PAGE), PAGE, PROT_EXEC));
	EXPECT_TRUE(walks_through(self->recorder, hop));
}

TEST_F(mappings, program_text_is_copied)
{
	hop_fn *hop = LOAD_HOP("./libhop.so");
	size_t size = text_end - text_start;

	/* First only a part, as when the rest does not fill a huge page. */
	move_to_anonymous(text_start + PAGE, 2 * PAGE, 2 * PAGE, MAP_PRIVATE);
	EXPECT_TRUE(walks_through(self->recorder, hop));
	move_to_anonymous(text_start, size, size, MAP_PRIVATE);
	EXPECT_TRUE(walks_through(self->recorder, hop));
}

TEST_F(mappings, library_text_is_copied)
{
	hop_fn *hop = LOAD_HOP("./libhop.so");

	move_to_anonymous(round_down(hop, PAGE), PAGE, PAGE, MAP_PRIVATE);
	EXPECT_TRUE(walks_through(self->recorder, hop));
}

TEST_F(mappings, library_text_is_copied_to_a_huge_page)
{
	hop_fn *hop = LOAD_HOP("./libhop_aligned.so");

	NEEDS_KERNEL_OPTION("huge pages for this CPU", !access("/sys/kernel/mm/hugepages", F_OK));
	setting_change("/proc/sys/vm/nr_overcommit_hugepages", "1");
	move_to_anonymous(round_down(hop, HUGE_PAGE), PAGE, HUGE_PAGE, MAP_PRIVATE | MAP_HUGETLB);
	EXPECT_TRUE(walks_through(self->recorder, hop));
}

/* The whole library goes, and generated code comes to lie where its text was. */
TEST_F(mappings, generated_code_takes_its_place)
{
	void *library = dlopen("./libhop.so", RTLD_NOW), *hop = dlsym(library, "hop");
	void *page = round_down(hop, PAGE), *generated = jit_with_frame_pointer();

	ASSERT_TRUE(!variant->warm || walks_through(self->recorder, hop));
	REQUIRE(!dlclose(library));
	ASSERT_EQ(page, mmap(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
	memcpy(hop, generated, 64);
	EXPECT_TRUE(walks_through(self->recorder, hop));
}

struct unlocking {
	struct recorder *recorder;
	void *page;
	int how;
	const struct record *locked, *unlocked;
};

enum { ONLY_UNLOCK, MAP_MORE_CODE, MAP_DATA_OVER_IT };

/* Takes the same sample twice: as the caller's code is, and with its page writable. */
static own_frame void sample_while_unlocked(void *argument)
{
	struct unlocking *test = argument;
	char code[PAGE];
	struct stack truth;
	unsigned int i;

	memcpy(code, test->page, PAGE);
	for (i = 0; i < 2; i++) {
		asm("" : "+r" (i));	/* or the loop is unrolled */
		sample_here(&truth);
		test->locked = test->unlocked;
		test->unlocked = recorder_next(test->recorder);

		REQUIRE(!mprotect(test->page, PAGE, PROT_READ | PROT_WRITE) &&
			!mprotect(test->page, PAGE, PROT_READ | PROT_EXEC) &&
			!mprotect(test->page, PAGE, PROT_READ | PROT_WRITE));
		/* A new library makes the module read the mappings again. */
		if (test->how == MAP_MORE_CODE)
			load_hop("./libhop.so", NULL, false);
		if (test->how == MAP_DATA_OVER_IT)
			REQUIRE(mmap(test->page, PAGE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == test->page);
	}
	memcpy(test->page, code, PAGE);
	REQUIRE(!mprotect(test->page, PAGE, PROT_READ | PROT_EXEC));
}

/* As V8 does while it compiles. */
TEST(generated_code_is_made_writable_under_its_frames)
{
	struct unlocking test = { recorder_open(marker_event(), THIS_THREAD) };
	struct stack callers;

	stack_of_callers(&callers);
	stay_on_this_cpu();
	for (test.how = ONLY_UNLOCK; test.how <= MAP_DATA_OVER_IT; test.how++) {
		hop_fn *hop = jit_with_frame_pointer();

		test.page = round_down(hop, PAGE);
		hop(sample_while_unlocked, &test);
		ASSERT_EQ(UNWIND_USER_ROOT, test.locked->end);
		ASSERT_TRUE(stack_ends_with(test.locked->user, &callers));
		EXPECT_TRUE(test.how == MAP_DATA_OVER_IT ?
			    stack_is_cut(test.unlocked->user, test.locked->user, 3) :
			    is_whole(test.unlocked, test.locked->user));
	}
}

/* With no events the module stops following mappings, and must not trust its old map. */
TEST(library_is_swapped_while_nobody_records)
{
	struct perf_event_attr attr = marker_event();
	hop_fn *hop = load_hop("./libhop.so", NULL, false);
	int event = event_open(&attr, THIS_THREAD, -1);
	void *page = round_down(hop, PAGE);
	long roots = module_stat("end.root");
	struct stack truth;

	stay_on_this_cpu();
	sample_through(hop, &truth);
	module_await_stacks();
	ASSERT_EQ(roots + 1, module_stat("end.root"));
	close(event);
	ASSERT_TRUE(EVENTUALLY(!module_stat("watching")));

	ASSERT_EQ(page, mmap(page, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
			     open("./libhop_large.so", O_RDONLY), offset_in_library(page)));
	EXPECT_TRUE(walks_through(recorder_open(marker_event(), THIS_THREAD), hop));
}

TEST_HARNESS_MAIN
