// SPDX-License-Identifier: GPL-2.0
/*
 * compare_steps FILE TABLE PROGRAM...: run an x86-64 program, one instruction at a time from its
 * first int3 to its second. Wherever it is in FILE, the rule must give the registers as they
 * were at the call. Prints "ADDRESS WHAT" for each step where it does not, and then counts.
 */
#include <elf.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "isa.h"
#include "load_table.h"

#define WORD			8
#define NR_REGISTERS		17
#define MAX_INSTRUCTION_SIZE	15
#define MAX_CALLS		1024
/* A call that is further away was made on another stack. */
#define MAX_FRAME_SIZE		(1024 << 10)

/* By their DWARF numbers. */
struct registers {
	u64 values[NR_REGISTERS];
};

struct call {
	u64 values[NR_REGISTERS];	/* what its return must give */
	/* where a rule has had another value: wrong, unless the callee returns with it changed */
	u64 doubted_at[NR_REGISTERS];
};

static pid_t child;
/* Those that have not returned, on any stack. */
static struct call calls[MAX_CALLS];
static size_t nr_calls;
/* The last one that was made, until any returns. */
static struct call *last_call;

static struct {
	size_t steps;
	size_t missing;
	size_t unjudged;	/* no call was seen that led here */
	size_t wrong;
} counts;

static u64 peek(u64 address)
{
	return ptrace(PTRACE_PEEKDATA, child, address, NULL);
}

static struct registers resume(enum __ptrace_request how)
{
	struct user_regs_struct r;
	int status;

	if (ptrace(how, child, NULL, NULL) || waitpid(child, &status, 0) < 0)
		err(1, "ptrace");
	if (!WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP ||
	    ptrace(PTRACE_GETREGS, child, NULL, &r))
		errx(1, "the program has status %#x", status);
	return (struct registers){{ r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp,
				    r.r8, r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip }};
}

static struct call *innermost_call(u64 sp)
{
	struct call *found = NULL;
	u64 nearest = MAX_FRAME_SIZE;

	for (size_t i = 0; i < nr_calls; i++) {
		if (calls[i].values[isa->sp] - sp < nearest) {
			nearest = calls[i].values[isa->sp] - sp;
			found = &calls[i];
		}
	}
	return found;
}

static void wrong(u64 address, const char *what)
{
	counts.wrong++;
	printf("%llx %s\n", address, what);
}

static void follow_calls(const struct registers *before, const struct registers *after)
{
	u64 sp = after->values[isa->sp], pc = after->values[isa->ra];
	struct call *call = innermost_call(sp);
	u64 pushed = before->values[isa->sp] - sp == WORD ? peek(sp) : 0;

	if (call && call->values[isa->sp] == sp && call->values[isa->ra] == pc) {
		for (int i = 0; i < NR_REGISTERS; i++) {
			if (call->doubted_at[i] && after->values[i] == call->values[i])
				wrong(call->doubted_at[i], i == isa->fp ? "fp" : "saved");
		}
		*call = calls[--nr_calls];
		last_call = NULL;
	} else if (pushed - before->values[isa->ra] - 1 < MAX_INSTRUCTION_SIZE && pushed != pc) {
		if (nr_calls == MAX_CALLS)
			errx(1, "too many calls");
		call = &calls[nr_calls++];
		*call = (struct call){};
		memcpy(call->values, before->values, sizeof(call->values));
		call->values[isa->ra] = pushed;
		last_call = call;
	}
}

static u64 evaluate(const struct registers *now, u64 cfa, struct uw_formula formula)
{
	u64 value = formula.base == UW_BASE_CFA ? cfa : now->values[formula.base];

	value += uw_inner_offset(formula);
	if (formula.op >= UW_OP_LOAD)
		value = peek(value) + uw_outer_offset(formula);
	return formula.op == UW_OP_LOAD_TWICE ? peek(value) : value;
}

static void check_step(const struct uw_rule *rule, u64 address, const struct registers *now,
		       struct call *call)
{
	struct uw_formula indexed = rule->cfa;
	u64 cfa;

	indexed.offset += now->values[rule->cfa_index] * rule->cfa_scale;
	cfa = evaluate(now, 0, indexed) + rule->cfa_addend;
	/* A function that is switching stacks has two callers: the old one, and the new. */
	if (last_call && evaluate(now, cfa, rule->sp) == last_call->values[isa->sp])
		call = last_call;

	if (evaluate(now, cfa, rule->sp) != call->values[isa->sp])
		wrong(address, "sp");
	else if (evaluate(now, cfa, rule->ra) != call->values[isa->ra])
		wrong(address, "ra");
	if (rule->fp.op != UW_OP_UNKNOWN && evaluate(now, cfa, rule->fp) != call->values[isa->fp])
		call->doubted_at[isa->fp] = address;

	for (size_t i = 0; i < isa->nr_saved; i++) {
		u32 place = rule->saved >> i * UW_SAVED_BITS & UW_SAVED_MAX;
		u8 reg = isa->saved[i];

		if (place != UW_SAVED_UNKNOWN && call->values[reg] !=
		    (place == UW_SAVED_UNCHANGED ? now->values[reg] : peek(cfa - WORD * place)))
			call->doubted_at[reg] = address;
	}
}

static void check(const struct uw_table *table, u64 address, const struct registers *now)
{
	struct call *call = innermost_call(now->values[isa->sp]);
	const struct uw_rule *rule = uw_table_find(table, address);

	counts.steps++;
	if (!call) {
		counts.unjudged++;
	} else if (!rule || rule->kind >= UW_RULE_STOP) {
		counts.missing++;
		printf("%llx missing\n", address);
	} else if (rule->kind == UW_RULE_STEP) {
		check_step(rule, address, now, call);
	} else {
		wrong(address, "kind");
	}
}

/* Return: the distance of the file's addresses from those of the child. */
static u64 find_file(const char *path, u64 *start, u64 *end)
{
	char name[PATH_MAX], wanted[PATH_MAX], line[2 * PATH_MAX];
	struct buffer file = read_file(path);
	bool moves = ((Elf64_Ehdr *)file.data)->e_type == ET_DYN;
	FILE *maps;
	u64 low, high;

	buffer_free(&file);
	snprintf(name, sizeof(name), "/proc/%d/maps", child);
	maps = fopen(name, "r");
	if (!maps || !realpath(path, wanted))
		err(1, "%s", path);

	*start = 0;
	*end = 0;
	while (fgets(line, sizeof(line), maps)) {
		if (sscanf(line, "%llx-%llx %*s %*s %*s %*s %[^\n]", &low, &high, name) == 3 &&
		    !strcmp(name, wanted)) {
			*start = *start ?: low;
			*end = high;
		}
	}
	fclose(maps);
	return moves ? *start : 0;
}

int main(int argc, char **argv)
{
	struct registers before, now;
	struct uw_table *table;
	u64 start, end, bias;

	if (argc < 4)
		errx(2, "usage: compare_steps FILE TABLE PROGRAM...");
	table = load_table(argv[2]);

	child = fork();
	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(argv[3], argv + 3);
		err(1, "%s", argv[3]);
	}
	waitpid(child, NULL, 0);
	ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL);
	now = resume(PTRACE_CONT);
	bias = find_file(argv[1], &start, &end);

	/* Up to the next int3. */
	while ((u8)peek(now.values[isa->ra]) != 0xcc) {
		if (now.values[isa->ra] - start < end - start)
			check(table, now.values[isa->ra] - bias, &now);
		before = now;
		now = resume(PTRACE_SINGLESTEP);
		follow_calls(&before, &now);
	}
	printf("steps=%zu missing=%zu unjudged=%zu wrong=%zu\n", counts.steps, counts.missing,
	       counts.unjudged, counts.wrong);
	uw_table_free(table);
	return 0;
}
