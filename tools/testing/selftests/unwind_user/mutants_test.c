// SPDX-License-Identifier: GPL-2.0
/*
 * Feeds the module mutated sections and files, and walks through what it accepts.
 * TEST_SEED in the environment chooses other mutants.
 */
#include <sys/mount.h>

#include "lib/selftest.h"

WAITS_FOR_TABLES;

#define NR_SECTIONS	3000
#define NR_FILES	60
#define MAX_CHANGES	4

FIXTURE(mutant) {
	struct recorder *deferred, *at_once;
};

FIXTURE_SETUP(mutant)
{
	srandom(atoi(getenv("TEST_SEED") ?: "1"));
	warm_up();
	self->deferred = recorder_open(marker_event(), THIS_THREAD);
	self->at_once = recorder_open(undeferred(marker_event()), THIS_THREAD);
	recorder_enable(self->at_once, false);
}

FIXTURE_TEARDOWN(mutant) {}

static void mutate_byte(__u8 *byte)
{
	static const __u8 edges[] = { 0, 1, 0x7f, 0x80, 0xff };

	if (random() % 2)
		*byte ^= 1 << random() % 8;
	else
		*byte = random() % 2 ? edges[random() % ARRAY_SIZE(edges)] : random();
}

static bool is_code(const char *maps, __u64 ip)
{
	unsigned long start, end;
	char executable;

	for (; *maps; maps = strchr(maps, '\n') + 1) {
		REQUIRE(sscanf(maps, "%lx-%lx %*c%*c%c", &start, &end, &executable) == 3);
		if (ip >= start && ip <= end && executable == 'x')
			return true;
	}
	return false;
}

/* A table may lie about its own code's callers, but not before that code, nor beyond all code. */
static bool is_sane(const struct stack *seen, const struct stack *truth)
{
	const char *maps = NULL;
	unsigned int i;

	for (i = 0; seen && i < seen->nr; i++) {
		if (i < truth->nr && seen->ips[i] == truth->ips[i])
			continue;
		maps = maps ?: read_text("/proc/self/maps");
		if (i < FRAMES_TO_HOP || !is_code(maps, seen->ips[i]))
			return stack_equals(seen, truth);
	}
	return seen && seen->nr >= FRAMES_TO_HOP;
}

/* Return: whether the stack was whole. */
static bool walk_through(FIXTURE_DATA(mutant) * self, hop_fn *hop)
{
	const struct record *sample;
	struct stack truth;

	sample_through(hop, &truth);
	sample = recorder_next(self->deferred);
	REQUIRE(is_sane(sample->user, &truth));
	recorder_enable(self->at_once, true);

	/* Now the rules are cached, and nothing has to be waited for. */
	sample_through(hop, &truth);
	REQUIRE(is_sane(recorder_next(self->at_once)->user, &truth));
	REQUIRE(is_sane(recorder_next(self->deferred)->user, &truth));
	recorder_enable(self->at_once, false);
	return sample->user->nr == truth.nr;
}

static bool is_documented(int error)
{
	return error == ENOEXEC || error == EPROTONOSUPPORT || error == EMEDIUMTYPE ||
	       error == ENODATA || error == EBADMSG || error == ERANGE || error == E2BIG;
}

TEST_F(mutant, sections)
{
	static const struct sframe_style styles[] = {
		{ 1 }, { 2 }, { 2, true }, { 3, true }, { 3, true, true },
	};
	struct jit jit = jit_frameless(SFRAME_V3);
	unsigned int i, changes, refused = 0, misled = 0;

	for (i = 0; i < NR_SECTIONS; i++) {
		struct sframe_style style = styles[i % ARRAY_SIZE(styles)];
		struct unwind_user_section section;
		int error;

		section = sframe_write(jit.sframe, style, &jit.function, 1);
		for (changes = 1 + random() % MAX_CHANGES; changes; changes--)
			mutate_byte(jit.sframe + random() % section.sframe_size);

		error = section_add(section);
		if (error) {
			ASSERT_TRUE(is_documented(error))
				TH_LOG("mutant %u: %s", i, strerror(error));
			refused++;
		} else {
			misled += !walk_through(self, jit.hop);
			ASSERT_EQ(0, section_remove(section.code_start, 0));
		}
	}

	TH_LOG("%u sections: %u refused, %u changed the stack", i, refused, misled);
	EXPECT_LT(0, refused);
	EXPECT_LT(0, misled);
}

/* Most of a small library is padding. The code has to stay, since it is run. */
static size_t worthwhile_offset(const struct image *image)
{
	size_t offset;

	do {
		offset = random() % image->size;
	} while (!image->bytes[offset] || offset / 4096 == image->hop / 4096);
	return offset + random() % 2 * (offset % 4096 < 4095 && offset + 1 < image->size);
}

TEST_F(mutant, files)
{
	struct image images[] = {
		image_read("./libhop.so"),
		image_read(GAS_WRITES_SFRAME ? "./libhop_sframe.so" : "./libhop_large.so"),
	};
	long crashes = module_stat("fault.converter_crashed");
	long rubbish = module_stat("fault.converter_rubbish");
	unsigned int i, changes, misled = 0;

	use_private_mounts();
	ASSERT_EQ(0, mount("none", "/mnt", "tmpfs", 0, NULL));
	for (i = 0; i < NR_FILES; i++) {
		const struct image *original = &images[i % ARRAY_SIZE(images)];
		struct image mutant = *original;
		hop_fn *hop;

		mutant.bytes = memcpy(malloc(mutant.size), original->bytes, mutant.size);
		for (changes = 1 + random() % (8 * MAX_CHANGES); changes; changes--)
			mutate_byte(mutant.bytes + worthwhile_offset(original));

		hop = image_map(&mutant, image_write(&mutant, 0, "/mnt/%u", i));
		misled += !walk_through(self, hop);
		image_unmap(&mutant, hop);
		free(mutant.bytes);
	}

	TH_LOG("%u files: %u changed the stack", i, misled);
	EXPECT_LT(0, misled);
	EXPECT_GT(NR_FILES, misled);
	EXPECT_EQ(crashes, module_stat("fault.converter_crashed"));
	EXPECT_EQ(rubbish, module_stat("fault.converter_rubbish"));
}

TEST_HARNESS_MAIN
