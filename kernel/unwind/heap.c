// SPDX-License-Identifier: GPL-2.0
/* Reads runs of bytes from a runtime's memory. */
#include "runtime.h"

/* Whole aligned words are read, since the bytes may end with their page. Little-endian only. */
bool uw_copy_heap(struct uw_walk *walk, unsigned long address, void *to, size_t size)
{
	while (size) {
		size_t skip = address % sizeof(long), part = min(size, sizeof(long) - skip);
		unsigned long word;

		if (!uw_read_heap(walk, address - skip, &word))
			return false;
		memcpy(to, (u8 *)&word + skip, part);
		address += part;
		size -= part;
		to += part;
	}
	return true;
}

/* Mixes the bytes into *@hash. The result also depends on their alignment. */
bool uw_hash_heap(struct uw_walk *walk, unsigned long address, size_t size, u64 *hash)
{
	unsigned long mask = ~0UL << address % sizeof(long) * 8, end = address + size, word;
	u64 sum = uw_mix(*hash, size);

	if (end < address)
		return false;
	for (address -= address % sizeof(long); size && address < end; address += sizeof(long)) {
		if (!uw_read_heap(walk, address, &word))
			return false;
		if (end - address < sizeof(long))
			mask &= (1UL << (end - address) * 8) - 1;
		sum = uw_mix(sum, word & mask);
		mask = ~0UL;
	}
	*hash = sum;
	return true;
}
