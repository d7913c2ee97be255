// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "images.h"
#include "subject.h"
#include "system.h"

static char *path_of(int fd)
{
	char *path;

	REQUIRE(fd >= 0 && asprintf(&path, "/proc/self/fd/%d", fd) > 0);
	return path;
}

const char *fresh_copy(const char *path, void (*edit)(__u8 *sframe))
{
	int original = open(path, O_RDONLY), copy = open("/tmp", O_TMPFILE | O_WRONLY, 0755);
	struct stat status;
	void *image;

	REQUIRE(original >= 0 && !fstat(original, &status));
	image = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, original, 0);
	REQUIRE(image != MAP_FAILED);
	if (edit)
		edit(image + image_sframe(image)->p_offset);
	REQUIRE(write(copy, image, status.st_size) == status.st_size);

	/* A file that is open for writing cannot be executed. */
	path = path_of(open(path_of(copy), O_RDONLY));
	close(copy);
	close(original);
	munmap(image, status.st_size);
	return path;
}

void subject_fork(struct subject *subject, const char *path, const char *next)
{
	int input[2], output[2];
	pid_t pid;
	char go;

	REQUIRE(!pipe2(input, O_CLOEXEC) && !pipe2(output, O_CLOEXEC));
	pid = fork();
	REQUIRE(pid >= 0);
	if (!pid) {
		close(input[1]);
		dup2(input[0], STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		/* The runner's stdbuf preloads a library that only the 64-bit glibc can load. */
		unsetenv("LD_PRELOAD");
		if (read(STDIN_FILENO, &go, 1) == 1)
			execl(path, path, next, NULL);
		_exit(1);
	}
	close(input[0]);
	close(output[1]);
	subject->pid = pid;
	subject->input = input[1];
	subject->output = output[0];
}

struct perf_event_attr from_exec(struct perf_event_attr attr)
{
	attr.disabled = 1;
	attr.enable_on_exec = 1;
	return attr;
}

void subject_advance(struct subject *subject)
{
	REQUIRE(write(subject->input, "", 1) == 1);
	REQUIRE(read(subject->output, &subject->truth, sizeof(subject->truth)) > 0);
	REQUIRE(EVENTUALLY(is_asleep(subject->pid)));
}

void subject_finish(struct subject *subject)
{
	/* Later children hold the pipe open too, so closing it would not do. */
	REQUIRE(write(subject->input, "", 1) == 1);
	REQUIRE(exits_cleanly(subject->pid));
	close(subject->input);
	close(subject->output);
}

const struct record *subject_sample(struct subject *subject, const char *path,
				    struct perf_event_attr attr)
{
	struct recorder *recorder;

	subject_fork(subject, path, NULL);
	recorder = recorder_open(from_exec(attr), subject->pid);
	subject_advance(subject);
	subject_finish(subject);
	return recorder_next(recorder);
}
