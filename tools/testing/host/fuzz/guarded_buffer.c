// SPDX-License-Identifier: GPL-2.0
/*
 * The converter's buffers have kilobytes to spare, in which ASan would see no
 * overrun. The linker sends the calls that grow them here, to fence that room off.
 */
#include <sanitizer/asan_interface.h>

#include "util/buffer.h"

void *real_extend(struct buffer *buffer, size_t size) asm("__real_buffer_extend");
void real_append(struct buffer *buffer, const void *data, size_t size) asm("__real_buffer_append");
void *guarded_extend(struct buffer *buffer, size_t size) asm("__wrap_buffer_extend");
void guarded_append(struct buffer *buffer, const void *data, size_t size)
	asm("__wrap_buffer_append");

void *guarded_extend(struct buffer *buffer, size_t size)
{
	void *room = real_extend(buffer, size);

	if (room) {
		ASAN_UNPOISON_MEMORY_REGION(room, size);
		ASAN_POISON_MEMORY_REGION(room + size, buffer->capacity - buffer->size);
	}
	return room;
}

void guarded_append(struct buffer *buffer, const void *data, size_t size)
{
	/* Make the room first, since the linker does not redirect calls within a file. */
	if (guarded_extend(buffer, size))
		buffer->size -= size;
	real_append(buffer, data, size);
}
