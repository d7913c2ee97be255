// SPDX-License-Identifier: GPL-2.0
/*
 * The walker's checked reads. To recognise a signal frame it looks at places that
 * need not exist, such as above the outermost frame, so the kernel is asked first.
 */
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "library.h"

#define PAGE_OF(address)	((address) & -MIN_PAGE_SIZE)

/* Probes with a futex() that reads a word and wakes nobody. Sandboxes allow that call. */
static bool kernel_can_read(unsigned long page)
{
	int saved_errno = errno;
	bool readable;

	readable = syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0UL, page, 0) >= 0 ||
		   errno != EFAULT;
	errno = saved_errno;
	return readable;
}

static bool is_readable(struct own_walk *own, unsigned long page)
{
	const struct uw_frame *frame = &own->walk.frame;

	/* The frame's return address has just been read from there. */
	if (UW_FIXED_RA_SLOT && !frame->exact && page == PAGE_OF(frame->sp + UW_FIXED_RA_SLOT))
		return true;

	for (unsigned int i = 0; i < min_t(unsigned int, own->nr_pages, NR_KNOWN_PAGES); i++) {
		if (own->pages[i] == page)
			return true;
	}
	if (!kernel_can_read(page))
		return false;
	own->pages[own->nr_pages++ % NR_KNOWN_PAGES] = page;
	return true;
}

bool uw_read_memory(struct uw_walk *walk, unsigned long address, unsigned long *value)
{
	return is_readable(own_walk_of(walk), PAGE_OF(address)) &&
	       is_readable(own_walk_of(walk), PAGE_OF(address + sizeof(*value) - 1)) &&
	       uw_fetch(walk, address, value);
}

/* The library follows no frame pointer, so it checks none. */
enum uw_code uw_code_in_slot(struct uw_walk *walk, unsigned long slot, unsigned long word)
{
	return UW_CODE_NONE;
}
