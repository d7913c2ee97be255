// SPDX-License-Identifier: GPL-2.0
/* A byte buffer that grows at its end. */
#include <unistd.h>

#include "buffer.h"

#define MIN_CAPACITY	4096

/* Return: @size new bytes, uninitialised and valid until the next call, or NULL. */
void *buffer_extend(struct buffer *buffer, size_t size)
{
	if (buffer->failed)
		return NULL;

	if (!buffer->data || size > buffer->capacity - buffer->size) {
		size_t capacity = max(buffer->size + size, 2 * buffer->capacity) + MIN_CAPACITY;
		void *data = realloc(buffer->data, capacity);

		if (!data) {
			buffer->failed = true;
			return NULL;
		}
		buffer->data = data;
		buffer->capacity = capacity;
	}
	buffer->size += size;
	return buffer->data + buffer->size - size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
	void *room = buffer_extend(buffer, size);

	if (room && size)
		memcpy(room, data, size);
}

/* Return: false, with errno set, unless all of it was written. */
bool buffer_write(const struct buffer *buffer, int fd)
{
	size_t done = 0;

	while (done < buffer->size) {
		ssize_t written = write(fd, buffer->data + done, buffer->size - done);

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){};
}
