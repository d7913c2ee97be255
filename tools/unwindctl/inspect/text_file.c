// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "text_file.h"

static int open_in(const char *directory, const char *name, int flags)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return open(path, flags | O_CLOEXEC);
}

/* Return: the text without its last newline, for the caller to free; or NULL. */
char *text_file_read(const char *directory, const char *name)
{
	int fd = open_in(directory, name, O_RDONLY);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	char *text = NULL;
	size_t capacity;
	ssize_t length;

	if (!file) {
		if (fd >= 0)
			close(fd);
		return NULL;
	}

	length = getdelim(&text, &capacity, '\0', file);
	if (length < 0) {
		free(text);
		text = ferror(file) ? NULL : strdup("");
	} else if (text[length - 1] == '\n') {
		text[length - 1] = '\0';
	}
	fclose(file);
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
