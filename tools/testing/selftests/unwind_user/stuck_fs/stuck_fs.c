// SPDX-License-Identifier: GPL-2.0
#define FUSE_USE_VERSION 312

#include <fuse3/fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <unistd.h>

#include "../lib/module.h"
#include "../lib/system.h"
#include "stuck_fs.h"

#define MAX_THREADS	32

/* Of the server's process */
static const struct image *contents;
static struct stuck_fs *state;
static bool is_direct;

static int get_attributes(const char *path, struct stat *status, struct fuse_file_info *file)
{
	*status = (struct stat){
		.st_mode = (path[1] ? S_IFREG : S_IFDIR) | 0755,
		.st_nlink = 1,
		.st_size = contents->size,
	};
	return 0;
}

static int open_file(const char *path, struct fuse_file_info *file)
{
	file->direct_io = is_direct;
	/* Or a second open would wait for the pages of a stuck read. */
	file->keep_cache = true;
	return 0;
}

static void note_converter(pid_t reader)
{
	static const char * const names[] = { "status", "limits", "oom_score_adj", NULL };
	unsigned int i;

	if (state->converter[0] || strcmp(read_text("/proc/%d/comm", reader), "unwindctl\n"))
		return;

	for (i = 0; names[i]; i++)
		strncat(state->converter, read_text("/proc/%d/%s", reader, names[i]),
			sizeof(state->converter) - 1 - strlen(state->converter));
}

static bool is_stuck(off_t offset)
{
	return offset < __atomic_load_n(&state->stuck_below, __ATOMIC_RELAXED);
}

static int read_file(const char *path, char *buffer, size_t size, off_t offset,
		     struct fuse_file_info *file)
{
	if (is_stuck(offset)) {
		__atomic_add_fetch(&state->nr_stuck, 1, __ATOMIC_RELAXED);
		while (is_stuck(offset))
			usleep(50000);
	} else if (is_direct) {
		note_converter(fuse_get_context()->pid);
	}

	size = offset < contents->size ? MIN(size, contents->size - offset) : 0;
	memcpy(buffer, contents->bytes + offset, size);
	return size;
}

/* What is written is thrown away. */
static int write_file(const char *path, const char *buffer, size_t size, off_t offset,
		      struct fuse_file_info *file)
{
	return size;
}

/* With the writeback cache, the kernel sends a written file's times at each close. */
static int set_times(const char *path, const struct timespec times[2], struct fuse_file_info *file)
{
	while (is_stuck(0))
		usleep(50000);
	return 0;
}

static void *start(struct fuse_conn_info *connection, struct fuse_config *config)
{
	if (!is_direct)
		connection->want |= FUSE_CAP_WRITEBACK_CACHE;
	return NULL;
}

static void serve(int ready)
{
	static const struct fuse_operations operations = {
		.init = start,
		.getattr = get_attributes,
		.open = open_file,
		.read = read_file,
		.write = write_file,
		.utimens = set_times,
	};
	char name[] = "stuck_fs", options[] = "-oallow_other,attr_timeout=3600,entry_timeout=3600";
	struct fuse_args arguments = FUSE_ARGS_INIT(2, ((char *[]){ name, options }));
	struct fuse *fuse = fuse_new(&arguments, &operations, sizeof(operations), NULL);
	struct fuse_loop_config *config = fuse_loop_cfg_create();

	REQUIRE(fuse && config && !fuse_mount(fuse, state->path) && write(ready, "", 1) == 1);
	fuse_loop_cfg_set_max_threads(config, MAX_THREADS);
	_exit(fuse_loop_mt(fuse, config));
}

struct stuck_fs *stuck_fs_mount(const struct image *image, bool direct)
{
	int ready[2];
	char byte;

	contents = image;
	is_direct = direct;
	state = map_anonymous(sizeof(*state), PROT_READ | PROT_WRITE, MAP_SHARED);
	module_load("fuse");
	REQUIRE(mkdtemp(strcpy(state->path, "/tmp/stuck-XXXXXX")) && !pipe(ready));

	if (!fork_bound())
		serve(ready[1]);
	close(ready[1]);
	REQUIRE(read(ready[0], &byte, 1) == 1);
	close(ready[0]);
	return state;
}
