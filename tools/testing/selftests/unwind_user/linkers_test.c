// SPDX-License-Identifier: GPL-2.0
/* What each linker makes, and what it does to .sframe. linkers.mk builds the files. */
#include <dlfcn.h>
#include <sys/stat.h>

#include "lib/each_step.h"
#include "lib/selftest.h"

WAITS_FOR_TABLES;

FIXTURE(program) {
	struct target target;
};

FIXTURE_VARIANT(program) {
	const char *path;
};

#define PROGRAM(linker, name, option) \
	FIXTURE_VARIANT_ADD(program, linker##_##name) { "./linked_" #linker "_" option }

PROGRAM(bfd, pie, "pie");
PROGRAM(bfd, no_pie, "no-pie");
PROGRAM(bfd, static, "static");
PROGRAM(bfd, static_pie, "static-pie");
PROGRAM(gold, pie, "pie");
PROGRAM(gold, no_pie, "no-pie");
PROGRAM(gold, static, "static");
PROGRAM(lld, pie, "pie");
PROGRAM(lld, no_pie, "no-pie");
PROGRAM(lld, static, "static");
PROGRAM(lld, static_pie, "static-pie");
PROGRAM(mold, pie, "pie");
PROGRAM(mold, no_pie, "no-pie");
PROGRAM(mold, static, "static");
PROGRAM(mold, static_pie, "static-pie");

FIXTURE_SETUP(program) {}
FIXTURE_TEARDOWN(program) {}

TEST_F(program, is_whole)
{
	/* From the system call to qsort(), and from main() to the entry point. */
	const unsigned int fewest_frames = 4 + 3;

	EXPECT_TRUE(is_whole(target_sample(&self->target, variant->path, marker_event()),
			     &self->target.truth));
	EXPECT_LE(fewest_frames, self->target.truth.nr);
}

/* The code of programs/part.S */
#define OBJECTS		0x1
#define PLT		0x2
#define PLT_GOT		0x4
#define ALL		(OBJECTS | PLT | PLT_GOT)

/* Its instructions: a caller has two before its callee's, and two after. */
#define OBJECT_STEPS	(3 * 4 + 1)
#define STEPS_TO_STUB	2

FIXTURE(sframe) {};

/* Only GNU ld gives its PLT any CFI, which glibc's unwinder needs to be the judge. */
FIXTURE_VARIANT(sframe) {
	const char *path;
	unsigned int in_eh_frame, in_sframe;
};

#define LIBRARY(minor, name, kind, ...) \
	FIXTURE_VARIANT_ADD(sframe, name##_2_##minor) { \
		"./libparts_2." #minor "_" kind ".so", __VA_ARGS__ \
	}

#ifdef HAVE_NEW_BINUTILS
#define NEW_LIBRARY LIBRARY
#else
#define NEW_LIBRARY(...)
#endif

/* All overstate the segment's size. From 2.44 on, the rule for .plt.got is wrong. */
LIBRARY(40, ld, "plain", ALL, OBJECTS | PLT);
LIBRARY(44, ld, "plain", ALL, ALL);
NEW_LIBRARY(45, ld, "plain", ALL, ALL);
NEW_LIBRARY(46, ld, "plain", ALL, ALL);
LIBRARY(44, stripped, "stripped", ALL, ALL);

/* 2.40 has wrong rules for .plt and .plt.sec. */
LIBRARY(40, ibt, "ibt", ALL, OBJECTS | PLT);
LIBRARY(44, ibt, "ibt", ALL, ALL);
NEW_LIBRARY(45, ibt, "ibt", ALL, ALL);
NEW_LIBRARY(46, ibt, "ibt", ALL, ALL);

/* One table after another, and no segment. */
LIBRARY(40, gold, "gold", OBJECTS, OBJECTS);
NEW_LIBRARY(46, gold, "gold", OBJECTS, OBJECTS);
LIBRARY(40, lld, "lld", OBJECTS, OBJECTS);
NEW_LIBRARY(46, lld, "lld", OBJECTS, OBJECTS);
LIBRARY(40, mold, "mold", OBJECTS, OBJECTS);
NEW_LIBRARY(46, mold, "mold", OBJECTS, OBJECTS);

/* mold moves the descriptor of a discarded copy to address 0. */
LIBRARY(44, duplicate, "duplicate", ALL, ALL);
LIBRARY(44, duplicate_mold, "duplicate-mold", OBJECTS, OBJECTS);

/* "ld -r" misplaces the relocations. */
LIBRARY(40, relocatable, "relocatable", ALL, OBJECTS | PLT);
LIBRARY(44, relocatable, "relocatable", ALL, ALL);

/* The second object has no section, or one that ld leaves out. */
LIBRARY(44, partial, "partial", ALL, PLT | PLT_GOT);
NEW_LIBRARY(45, foreign, "foreign", ALL, PLT | PLT_GOT);

/* --gc-sections drops the whole section, or in 2.46 the PLT's part. */
LIBRARY(44, collected, "collected", ALL, 0);
NEW_LIBRARY(46, collected, "collected", ALL, OBJECTS);
NEW_LIBRARY(46, discarded, "discarded", ALL, 0);

FIXTURE_SETUP(sframe) {}

TEARDOWN_RESTORES_SETTINGS(sframe)

static unsigned int steps_through(void *library, const char *name)
{
	void *function = dlsym(library, name);

	REQUIRE(function);
	return check_each_step(function, object_at(function));
}

static void check_library(struct __test_metadata *_metadata, const char *path, unsigned int code)
{
	void *library = dlopen(path, RTLD_LAZY);

	ASSERT_NE(NULL, library);
	if (code & OBJECTS)
		EXPECT_EQ(OBJECT_STEPS, steps_through(library, "through_objects"));
	if (code & PLT) {
		EXPECT_LT(STEPS_TO_STUB, steps_through(library, "through_first_stub"));
		EXPECT_LT(STEPS_TO_STUB, steps_through(library, "through_second_stub"));
		EXPECT_LT(STEPS_TO_STUB, steps_through(library, "through_third_stub"));
	}
	if (code & PLT_GOT)
		EXPECT_LT(STEPS_TO_STUB, steps_through(library, "through_got_stub"));
}

/* Whether the module lists the table of a fresh_copy() as made from its .sframe alone. */
static bool has_own_table_only(const char *copy)
{
	const char *tables = read_text(MODULE_TABLES), *line;
	struct stat status;
	char name[32];

	REQUIRE(!stat(copy, &status));
	snprintf(name, sizeof(name), "/#%lu ", status.st_ino);
	line = strstr(tables, name);
	while (line && line > tables && line[-1] != '\n')
		line--;
	return line && !strncmp(line, "sframe\t", strlen("sframe\t"));
}

TEST_F(sframe, each_instruction)
{
	const char *copy = fresh_copy(variant->path, NULL);

	/* This also has the tables of the program and of glibc made. */
	check_library(_metadata, copy, variant->in_eh_frame);

	setting_change(MODULE_CONVERTER, "");
	copy = fresh_copy(variant->path, NULL);
	check_library(_metadata, copy, variant->in_sframe);
	EXPECT_EQ(!!variant->in_sframe, has_own_table_only(copy));
}

TEST_HARNESS_MAIN
