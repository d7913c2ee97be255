// SPDX-License-Identifier: GPL-2.0
/*
 * Loads a fresh copy of chain.so and runs it in a thread. The module keeps a table for each
 * inode, so only a new file makes the converter run. The copy is a memfd, which needs no writable
 * directory without noexec. It is mapped rather than executed, which every setting of
 * vm.memfd_noexec allows.
 */
#include <dlfcn.h>
#include <elf.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <unwind_user/sframe_format.h>

#include "util/buffer.h"
#include "workload.h"

#ifndef MFD_NOEXEC_SEAL
#define MFD_NOEXEC_SEAL	0x8U
#endif

#define POLL_MICROSECONDS	1000

static const unsigned char chain_so[] = {
#include "chain_bytes.h"
};

/* Some toolchains always add SFrame, which the module finds by a segment or a section's name. */
static void hide_own_sframe(void *image)
{
	Elf64_Ehdr *header = image;
	Elf64_Phdr *segments = image + header->e_phoff;
	Elf64_Shdr *sections = image + header->e_shoff;
	const char *names = image + sections[header->e_shstrndx].sh_offset;

	for (unsigned int i = 0; i < header->e_phnum; i++) {
		if (segments[i].p_type == SFRAME_PROGRAM_HEADER)
			segments[i].p_type = PT_NULL;
	}
	for (unsigned int i = 0; i < header->e_shnum; i++) {
		if (!strcmp(names + sections[i].sh_name, ".sframe"))
			memset(&sections[i], 0, sizeof(sections[i]));
	}
}

/* An identical file's table would serve, and the converter would not be tested. */
static void make_unique(void *image, u64 stamp)
{
	Elf64_Phdr *first_segment = image + ((Elf64_Ehdr *)image)->e_phoff;

	first_segment->p_paddr = stamp;
}

static bool write_copy(int fd, u64 stamp, struct error *error)
{
	struct buffer image = {};
	bool ok;

	buffer_append(&image, chain_so, sizeof(chain_so));
	if (image.failed)
		return fail(error, "out of memory");

	hide_own_sframe(image.data);
	make_unique(image.data, stamp);
	ok = buffer_write(&image, fd) || fail(error, "cannot write a memfd: %s", strerror(errno));
	buffer_free(&image);
	return ok;
}

static bool map_copy(struct workload *workload, int fd, struct error *error)
{
	char path[32];
	void *handle;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	handle = dlopen(path, RTLD_NOW);
	workload->entry = handle ? dlsym(handle, CHAIN_ENTRY) : NULL;
	return workload->entry || fail(error, "cannot run code from a memfd: %s", dlerror());
}

/* The copy stays mapped until the process ends, and its table goes with it. */
bool workload_load(struct workload *workload, struct error *error)
{
	struct timespec now;
	bool ok;
	int fd;

	/* The name must be unique, and PIDs repeat across namespaces. */
	clock_gettime(CLOCK_MONOTONIC, &now);
	snprintf(workload->name, sizeof(workload->name), "chain-%08x", (u32)now.tv_nsec);

	fd = memfd_create(workload->name, MFD_CLOEXEC | MFD_NOEXEC_SEAL);
	if (fd < 0 && errno == EINVAL)
		fd = memfd_create(workload->name, MFD_CLOEXEC);
	if (fd < 0)
		return fail(error, "cannot make a memfd: %s", strerror(errno));

	ok = write_copy(fd, now.tv_nsec, error) && map_copy(workload, fd, error);
	close(fd);
	return ok;
}

/* Return: 0 or an errno. */
static int create_thread(struct workload *workload, int cpu)
{
	pthread_attr_t attributes;
	sigset_t all, old;
	cpu_set_t cpus;
	int cause = 0;

	/* With an inherited real-time policy it would spin for ever, ahead of its parent. */
	pthread_attr_init(&attributes);
	pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
	pthread_attr_setschedpolicy(&attributes, SCHED_OTHER);
	pthread_attr_setschedparam(&attributes, &(struct sched_param){});
	if (cpu != ANY_CPU) {
		CPU_ZERO(&cpus);
		CPU_SET(cpu, &cpus);
		cause = pthread_attr_setaffinity_np(&attributes, sizeof(cpus), &cpus);
	}

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	if (!cause)
		cause = pthread_create(&workload->thread, &attributes, workload->entry,
				       &workload->chain);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attributes);
	return cause;
}

/* Returns when the chain's frames are known. After success, call workload_stop(). */
bool workload_start(struct workload *workload, enum chain_action action, int cpu,
		    struct error *error)
{
	int cause;

	workload->chain = (struct chain){ .action = action, .name = workload->name };
	cause = create_thread(workload, cpu);
	if (cause)
		return fail(error, "cannot start a thread: %s", strerror(cause));

	while (!__atomic_load_n(&workload->chain.ready, __ATOMIC_ACQUIRE))
		usleep(POLL_MICROSECONDS);
	if (workload->chain.nr_callers)
		return true;

	workload_stop(workload);
	return fail(error, "libgcc cannot unwind the thread, so its stack is unknown");
}

void workload_stop(struct workload *workload)
{
	WRITE_ONCE(workload->chain.stop, true);
	pthread_join(workload->thread, NULL);
}
