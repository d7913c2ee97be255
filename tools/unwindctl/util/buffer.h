/* SPDX-License-Identifier: GPL-2.0 */
/* Bytes that grow at the end. Running out of memory is sticky: check once, when done. */
#ifndef _UNWINDCTL_UTIL_BUFFER_H
#define _UNWINDCTL_UTIL_BUFFER_H

#include <unwind_user/port.h>

struct buffer {
	void *data;
	size_t size;
	size_t capacity;
	bool failed;
};

void *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
bool buffer_write(const struct buffer *buffer, int fd);
void buffer_free(struct buffer *buffer);

#endif /* _UNWINDCTL_UTIL_BUFFER_H */
