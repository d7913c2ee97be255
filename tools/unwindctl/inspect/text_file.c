// SPDX-License-Identifier: GPL-2.0
/* Reads and writes the small text files of procfs, sysfs and tracefs. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "text_file.h"

#define MAX_TEXT_SIZE	(256 << 20)

static int open_in(const char *directory, const char *name, int flags)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return open(path, flags | O_CLOEXEC);
}

/* Reads and closes @fd, which is the result of open(). Return: 0 or an errno. */
int read_text(int fd, struct buffer *text)
{
	char chunk[BUFSIZ];
	ssize_t got;
	int error;

	if (fd < 0)
		return errno;

	while ((got = read(fd, chunk, sizeof(chunk))) > 0 && text->size < MAX_TEXT_SIZE)
		buffer_append(text, chunk, got);
	error = got < 0 ? errno : got ? EFBIG : 0;
	close(fd);

	buffer_append(text, "", 1);
	return text->failed ? ENOMEM : error;
}

/* Return: the text without its last newline, for the caller to free; or NULL with errno set. */
char *text_file_read(const char *directory, const char *name)
{
	struct buffer bytes = {};
	int cause = read_text(open_in(directory, name, O_RDONLY), &bytes);
	char *text = bytes.data;

	if (cause) {
		buffer_free(&bytes);
		errno = cause;
		return NULL;
	}
	if (bytes.size > 1 && text[bytes.size - 2] == '\n')
		text[bytes.size - 2] = '\0';
	return text;
}

/* Return: 0 or an errno. */
int text_file_write(const char *directory, const char *name, const char *text)
{
	int fd = open_in(directory, name, O_WRONLY | O_APPEND), cause;

	if (fd < 0)
		return errno;

	cause = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return cause;
}
