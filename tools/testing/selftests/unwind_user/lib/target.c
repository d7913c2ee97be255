// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "images.h"
#include "target.h"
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
	image_make_unique(image, status.st_size);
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

void target_fork(struct target *target, const char *path, const char *next)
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
	target->pid = pid;
	target->input = input[1];
	target->output = output[0];
}

struct perf_event_attr from_exec(struct perf_event_attr attr)
{
	attr.disabled = 1;
	attr.enable_on_exec = 1;
	return attr;
}

void target_advance(struct target *target)
{
	REQUIRE(write(target->input, "", 1) == 1);
	REQUIRE(read(target->output, &target->truth, sizeof(target->truth)) > 0);
	REQUIRE(EVENTUALLY(is_asleep(target->pid)));
}

void target_finish(struct target *target)
{
	/* Later children hold the pipe open too, so closing it would not do. */
	REQUIRE(write(target->input, "", 1) == 1);
	REQUIRE(exits_cleanly(target->pid));
	close(target->input);
	close(target->output);
}

const struct record *target_sample(struct target *target, const char *path,
				   struct perf_event_attr attr)
{
	struct recorder *recorder;

	target_fork(target, path, NULL);
	recorder = recorder_open(from_exec(attr), target->pid);
	target_advance(target);
	target_finish(target);
	return recorder_next(recorder);
}

bool target_is_whole(const char *path)
{
	struct target target;

	return is_whole(target_sample(&target, path, marker_event()), &target.truth);
}
