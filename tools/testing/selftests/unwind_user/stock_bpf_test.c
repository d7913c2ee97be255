// SPDX-License-Identifier: GPL-2.0
/* BPF's stack helpers, with addresses and with build IDs. */
#include <limits.h>
#include <linux/bpf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "lib/selftest.h"

#define DEPTH		64
#define MAX_FILES	4

/* The value of the array that a program writes to. */
struct result {
	__s64 returned;
	__u64 has_run;
	union frames {
		__u64 ips[DEPTH];
		struct bpf_stack_build_id places[DEPTH];
	} frames;
};

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	int result = syscall(SYS_bpf, command, attr, sizeof(*attr));

	REQUIRE(result >= 0);
	return result;
}

static int create_map(enum bpf_map_type type, __u32 value_size, __u32 flags)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = sizeof(__u32);
	attr.value_size = value_size;
	attr.max_entries = 1;
	attr.map_flags = flags;
	return bpf(BPF_MAP_CREATE, &attr);
}

static void look_up(int map, __u32 key, void *value)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (unsigned long)&key;
	attr.value = (unsigned long)value;
	bpf(BPF_MAP_LOOKUP_ELEM, &attr);
}

#define SET(reg, value)	{ BPF_ALU64 | BPF_MOV | BPF_K, reg, 0, 0, value }
#define SET_MAP(reg, kind, map, offset)	\
	{ BPF_LD | BPF_DW | BPF_IMM, reg, kind, 0, map }, { .imm = offset }

/* With a map of @stacks it calls bpf_get_stackid(), and with -1 bpf_get_stack(). */
static int load_program(enum bpf_prog_type type, int results, int stacks, __u32 size, __u32 flags)
{
	bool by_id = stacks >= 0;
	struct bpf_insn code[] = {
		SET_MAP(BPF_REG_2, by_id ? BPF_PSEUDO_MAP_FD : BPF_PSEUDO_MAP_VALUE,
			by_id ? stacks : results, by_id ? 0 : offsetof(struct result, frames)),
		SET(BPF_REG_3, by_id ? BPF_F_USER_STACK : size),
		SET(BPF_REG_4, BPF_F_USER_STACK | flags),
		{ BPF_JMP | BPF_CALL, .imm = by_id ? BPF_FUNC_get_stackid : BPF_FUNC_get_stack },
		SET_MAP(BPF_REG_1, BPF_PSEUDO_MAP_VALUE, results, 0),
		{ BPF_STX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_0 },
		{ BPF_ST | BPF_MEM | BPF_DW, BPF_REG_1, 0, offsetof(struct result, has_run), 1 },
		SET(BPF_REG_0, 0),
		{ BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = type;
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.insns = (unsigned long)code;
	attr.license = (unsigned long)"GPL";
	return bpf(BPF_PROG_LOAD, &attr);
}

static const unsigned char *build_id_by_readelf(const char *path)
{
	static struct {
		char *path;
		unsigned char id[BPF_BUILD_ID_SIZE];
	} files[MAX_FILES];
	unsigned int i, byte;
	FILE *output;

	for (i = 0; files[i].path; i++) {
		if (!strcmp(files[i].path, path))
			return files[i].id;
		REQUIRE(i + 1 < MAX_FILES);
	}

	files[i].path = strdup(path);
	REQUIRE(!setenv("FILE", path, true));
	output = popen("readelf -n \"$FILE\" | sed -n 's/.*Build ID: //p'", "r");
	for (byte = 0; byte < BPF_BUILD_ID_SIZE; byte++)
		REQUIRE(output && fscanf(output, "%2hhx", &files[i].id[byte]) == 1);
	pclose(output);
	return files[i].id;
}

static bool is_place_of(const struct bpf_stack_build_id *place, __u64 ip)
{
	const char *line = read_text("/proc/self/maps");
	unsigned long start, end, offset;
	char path[PATH_MAX];

	for (; *line; line += strcspn(line, "\n") + 1) {
		if (sscanf(line, "%lx-%lx %*s %lx %*s %*s %4095[^\n]", &start, &end, &offset,
			   path) == 4 && ip >= start && ip < end)
			return place->status == BPF_STACK_BUILD_ID_VALID &&
			       place->offset == ip - start + offset &&
			       !memcmp(place->build_id, build_id_by_readelf(path),
				       BPF_BUILD_ID_SIZE);
	}
	errx(1, "nothing is mapped at %llx", ip);
}

FIXTURE(helper) {
	struct stack truth;
	union frames frames;
};

FIXTURE_VARIANT(helper) {
	enum bpf_prog_type type;
	bool by_id;
};

FIXTURE_VARIANT_ADD(helper, tracepoint_get_stack) { BPF_PROG_TYPE_TRACEPOINT, false };
FIXTURE_VARIANT_ADD(helper, tracepoint_get_stackid) { BPF_PROG_TYPE_TRACEPOINT, true };
FIXTURE_VARIANT_ADD(helper, perf_event_get_stack) { BPF_PROG_TYPE_PERF_EVENT, false };
FIXTURE_VARIANT_ADD(helper, perf_event_get_stackid) { BPF_PROG_TYPE_PERF_EVENT, true };

FIXTURE_SETUP(helper)
{
	module_load_own_tables();
}

FIXTURE_TEARDOWN(helper) {}

/* s390x has no breakpoints, so elsewhere the event is a page fault in a system call. */
static struct perf_event_attr sampling_event(void)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_PAGE_FAULTS);

	attr.exclude_user = 1;
	return HAS_NMI_BREAKPOINTS ? breakpoint_event((unsigned long)traced_syscall_end) : attr;
}

static void fire(struct stack *truth, enum bpf_prog_type type)
{
	void *new_page = map_anonymous(getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE);

	traced_syscall(truth, type == BPF_PROG_TYPE_TRACEPOINT ? SYS_getppid : SYS_uname,
		       (long)new_page, 0, 0);
}

/* Both helpers fill what they do not need with zeros. */
static void take_stack(FIXTURE_DATA(helper) * self, const FIXTURE_VARIANT(helper) * variant,
		       bool build_ids)
{
	struct perf_event_attr attr = variant->type == BPF_PROG_TYPE_TRACEPOINT ?
		marker_event() : sampling_event();
	__u32 size = build_ids ? sizeof(self->frames.places) : sizeof(self->frames.ips);
	int results = create_map(BPF_MAP_TYPE_ARRAY, sizeof(struct result), 0);
	int stacks = !variant->by_id ? -1 :
		create_map(BPF_MAP_TYPE_STACK_TRACE, size, build_ids ? BPF_F_STACK_BUILD_ID : 0);
	int program = load_program(variant->type, results, stacks, size,
				   build_ids ? BPF_F_USER_BUILD_ID : 0);
	struct result result;
	__u64 hits;
	int event;

	attr = undeferred(attr);
	attr.sample_type = 0;
	event = event_open(&attr, THIS_THREAD, -1);
	REQUIRE(event >= 0 && !ioctl(event, PERF_EVENT_IOC_SET_BPF, program));
	fire(&self->truth, variant->type);
	REQUIRE(read(event, &hits, sizeof(hits)) == sizeof(hits));
	close(event);

	look_up(results, 0, &result);
	if (!result.has_run)
		errx(1, "the event fired %llu times, and the program did not run", hits);
	REQUIRE(result.returned >= 0 && self->truth.nr < DEPTH);
	if (variant->by_id)
		look_up(stacks, result.returned, &self->frames);
	else
		self->frames = result.frames;
}

TEST_F(helper, addresses)
{
	struct stack seen = {};

	take_stack(self, variant, false);
	for (; seen.nr < DEPTH && self->frames.ips[seen.nr]; seen.nr++)
		seen.ips[seen.nr] = self->frames.ips[seen.nr];
	EXPECT_TRUE(stack_equals(&seen, &self->truth));
}

TEST_F(helper, build_ids)
{
	unsigned int i;

	take_stack(self, variant, true);
	for (i = 0; i < self->truth.nr; i++) {
		EXPECT_TRUE(is_place_of(&self->frames.places[i], self->truth.ips[i]))
			TH_LOG("frame %u has status %d", i, self->frames.places[i].status);
	}
	EXPECT_EQ(BPF_STACK_BUILD_ID_EMPTY, self->frames.places[i].status);
}

TEST_HARNESS_MAIN
