// SPDX-License-Identifier: GPL-2.0
/* What the sampled tasks do. */
#include <dlfcn.h>
#include <fcntl.h>
#include <liburing.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../lib/arch.h"
#include "../lib/images.h"
#include "../lib/jit.h"
#include "../lib/system.h"
#include "stress.h"

#define PAGE		4096
#define MAX_DEPTH	64
/* No assembler at hand writes SFrame for s390x. */
#define HOP_WITH_SECTION	(GAS_WRITES_SFRAME ? "./libhop_sframe.so" : "./libhop_large.so")

static own_frame void descend(void *depth)
{
	char padding[512];

	asm volatile("" : : "r" (padding) : "memory");
	if (depth)
		descend(depth - 1);
	else
		getppid();
}

static void work(void *unused)
{
	descend((void *)(random() % MAX_DEPTH));
}

static _Noreturn void *work_for_ever(void *unused)
{
	for (;; usleep(random() % 2000))
		work(NULL);
}

static bool is_reaped(pid_t pid)
{
	return pid > 0 && waitpid(pid, NULL, 0) == pid;
}

/* The child must not call random(): another thread may have held its lock at the fork. */
static unsigned long fork_and_exit(void)
{
	long depth = random() % MAX_DEPTH;
	pid_t pid = fork();

	if (!pid) {
		descend((void *)depth);
		_exit(0);
	}
	return is_reaped(pid);
}

static _Noreturn void *execute(void *unused)
{
	execl("./target", "target", "./target_large", NULL);
	_exit(1);
}

/*
 * Half the time a second thread calls exec, and so takes over the ID of the first. The kernel's
 * de_thread() cannot be frozen while it waits for a thread that is, module or not.
 */
static unsigned long exec_twice(void)
{
	bool from_thread = random() % 2;
	pid_t pid = fork();
	pthread_t thread;

	if (pid)
		return is_reaped(pid);

	if (from_thread)
		hold_off_freezer();
	dup2(open("/dev/null", O_RDWR), STDIN_FILENO);
	dup2(STDIN_FILENO, STDOUT_FILENO);
	if (from_thread && !pthread_create(&thread, NULL, execute, NULL))
		work_for_ever(NULL);
	execute(NULL);
}

static unsigned long kill_threads(void)
{
	pid_t pid = fork_bound();
	pthread_t thread;

	if (!pid) {
		pthread_create(&thread, NULL, work_for_ever, NULL);
		work_for_ever(NULL);
	}
	usleep(random() % 50000);
	kill(pid, random() % 2 ? SIGSTOP : SIGKILL);
	kill(pid, SIGKILL);
	return is_reaped(pid);
}

static _Atomic int nr_handled;

static void on_signal(int signal)
{
	nr_handled++;
	descend((void *)3);
	if (signal == SIGUSR1)
		raise(SIGUSR2);
}

static unsigned long take_signals(void)
{
	static char memory[1 << 16];
	struct sigaction action = { .sa_handler = on_signal };

	sigaltstack(&(stack_t){ memory, 0, sizeof(memory) }, NULL);
	sigaction(SIGUSR1, &action, NULL);
	action.sa_flags = SA_ONSTACK;
	sigaction(SIGUSR2, &action, NULL);

	nr_handled = 0;
	while (nr_handled < 20)
		raise(SIGUSR1);
	return nr_handled;
}

static unsigned long open_libraries(void)
{
	void *library = dlopen(random() % 2 ? "./libhop.so" : HOP_WITH_SECTION, RTLD_NOW);
	hop_fn *hop = library ? dlsym(library, "hop") : NULL;

	if (!hop)
		return 0;
	hop(work, NULL);
	return !dlclose(library);
}

/* Runs code from a new file, and unmaps it before its table is ready. */
static unsigned long unmap_new_files(void)
{
	static struct image image;
	int fd = memfd_create("workload", 0);
	void *code = MAP_FAILED;

	if (!image.bytes)
		image = image_read(HOP_WITH_SECTION);
	if (write(fd, image.bytes, image.size) == image.size)
		code = mmap(NULL, image.size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (code != MAP_FAILED) {
		((hop_fn *)(code + image.hop))(work, NULL);
		pwrite(fd, image.bytes, 1, 0);
		munmap(code, image.size);
	}
	close(fd);
	return code != MAP_FAILED;
}

/* Changes executable mappings while the walks of a second thread look them up. */
static unsigned long unmap_code(void)
{
	static pthread_t thread;
	static int fd;
	void *code;

	if (!fd) {
		fd = open("./libhop.so", O_RDONLY);
		pthread_create(&thread, NULL, work_for_ever, NULL);
	}
	code = mmap(NULL, 3 * PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_POPULATE, fd, 0);
	if (code == MAP_FAILED)
		return 0;

	mprotect(code + PAGE, PAGE, PROT_READ | PROT_WRITE);
	madvise(code, PAGE, MADV_DONTNEED);
	mmap(code + 2 * PAGE, PAGE, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	return !munmap(code, 3 * PAGE);
}

static _Noreturn void *run_generated_code(void *jit)
{
	for (;; usleep(random() % 2000))
		((struct jit *)jit)->hop(work, NULL);
}

/* Another thread runs the code meanwhile, and a child shares the sections now and then. */
static unsigned long register_sections(void)
{
	static pthread_t thread;
	static struct jit jit;
	bool added;

	if (!jit.hop) {
		jit = jit_frameless(SFRAME_V3);
		pthread_create(&thread, NULL, run_generated_code, &jit);
	}
	added = !section_add(jit.section);
	jit.hop(work, NULL);
	if (random() % 8 == 0)
		fork_and_exit();
	section_remove(jit.section.code_start, 0);
	return added;
}

/* Both kinds of worker have this process's memory and registers, and no stack. */
static unsigned long use_io_workers(void)
{
	int fd = open("/dev/zero", O_RDONLY);
	static char buffer[16 * PAGE];
	unsigned long done = 0;
	bool polled = random() % 2;
	struct io_uring ring;

	if (!io_uring_queue_init(4, &ring, polled ? IORING_SETUP_SQPOLL : 0)) {
		while (done < 8) {
			struct io_uring_sqe *request = io_uring_get_sqe(&ring);
			struct io_uring_cqe *result;

			madvise((void *)((unsigned long)buffer / PAGE * PAGE + PAGE), 8 * PAGE,
				MADV_DONTNEED);
			io_uring_prep_read(request, fd, buffer, sizeof(buffer), 0);
			/* With SQPOLL, a poller that waits for a worker cannot freeze. */
			request->flags |= polled ? 0 : IOSQE_ASYNC;
			if (io_uring_submit(&ring) < 0 || io_uring_wait_cqe(&ring, &result))
				break;
			io_uring_cqe_seen(&ring, result);
			done++;
		}
		io_uring_queue_exit(&ring);
	}
	close(fd);
	return done;
}

const struct activity workloads[] = {
	{ "fork and exit", fork_and_exit, 20 },
	{ "exec", exec_twice, 20 },
	{ "kill", kill_threads, 20 },
	{ "signals", take_signals, 20 },
	{ "dlopen", open_libraries, 20 },
	{ "munmap", unmap_code, 20 },
	{ "new files", unmap_new_files, 1000 },
	{ "prctl", register_sections, 20 },
	{ "io_uring", use_io_workers, 100 },
	{}
};
