// SPDX-License-Identifier: GPL-2.0
/* Finds a loaded object's segments, and tells it from a later object at the same address. */
#include <sys/auxv.h>

#include "library.h"

static bool is_program(const struct dl_find_object *object)
{
	return !*object->dlfo_link_map->l_name;
}

static const Elf64_Phdr *program_headers(const struct dl_find_object *object, size_t *nr)
{
	const Elf64_Ehdr *header = object->dlfo_map_start;

	/* For a program with holes between its segments, the map is that of one segment. */
	if (is_program(object)) {
		*nr = getauxval(AT_PHNUM);
		return (const void *)getauxval(AT_PHDR);
	}

	/*
	 * Only the first page is sure to be mapped at its file offset; patchelf may put the
	 * headers further on.
	 */
	*nr = 0;
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) ||
	    header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) > MIN_PAGE_SIZE)
		return NULL;

	*nr = header->e_phnum;
	return (const void *)header + header->e_phoff;
}

/* Return: the first segment of @type, or the next one @after that; %NULL if there is none. */
const Elf64_Phdr *object_segment(const struct dl_find_object *object, u32 type,
				 const Elf64_Phdr *after)
{
	size_t nr;
	const Elf64_Phdr *first = program_headers(object, &nr), *segment;

	for (segment = after ? after + 1 : first; segment < first + nr; segment++) {
		if (segment->p_type == type)
			return segment;
	}
	return NULL;
}

/* Return: %NULL in a static program. */
static const struct link_map *loader_map(void)
{
	static const struct link_map *known;
	struct dl_find_object loader;

	if (!READ_ONCE(known) && !_dl_find_object((void *)getauxval(AT_BASE), &loader))
		WRITE_ONCE(known, loader.dlfo_link_map);
	return READ_ONCE(known);
}

/*
 * Whatever the loader lists before itself came with the program. That part of its list
 * never changes, so it can be read without the loader's lock.
 */
static bool is_permanent(const struct dl_find_object *object)
{
	if (is_program(object))
		return true;

	for (const struct link_map *map = loader_map(); map; map = map->l_prev) {
		if (map == object->dlfo_link_map)
			return true;
	}
	return false;
}

static bool find_build_id(struct reader notes, u64 alignment, struct reader *id)
{
	Elf64_Nhdr header;

	while (reader_left(&notes) >= sizeof(header)) {
		const u8 *name = notes.next + sizeof(header);

		memcpy(&header, notes.next, sizeof(header));
		reader_skip(&notes, ALIGN(sizeof(header) + header.n_namesz, alignment));
		*id = reader_take(&notes, header.n_descsz);
		if (!id->failed && header.n_type == NT_GNU_BUILD_ID &&
		    header.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			return true;
		reader_skip(&notes, -(u64)header.n_descsz % alignment);
	}
	return false;
}

static u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * GOLDEN_RATIO_64;
	return hash ^ hash >> 32;
}

static u64 salt_of(const struct dl_find_object *object, struct reader id)
{
	u64 word, salt = mix(mix(0, (u64)object->dlfo_map_start), (u64)object->dlfo_map_end);

	for (; reader_left(&id) >= sizeof(word); id.next += sizeof(word)) {
		memcpy(&word, id.next, sizeof(word));
		salt = mix(salt, word);
	}
	return mix(salt, read_unsigned(&id, reader_left(&id)));
}

/**
 * object_salt() - choose what an object's rules are cached under
 * @object: one that has a frame on the stack, and so is not being unloaded
 * @salt: the result
 *
 * Nothing tells the library of dlclose(). So an object that may go away has a salt of its
 * own, which a walk learns only by looking at what is loaded there now.
 *
 * Return: false if the object could not be told from a successor.
 */
bool object_salt(const struct dl_find_object *object, u64 *salt)
{
	const Elf64_Phdr *segment = NULL;

	if (is_permanent(object)) {
		*salt = PERMANENT_SALT;
		return true;
	}

	while ((segment = object_segment(object, PT_NOTE, segment))) {
		struct reader id, all = reader_at(object->dlfo_link_map->l_addr + segment->p_vaddr);

		if (find_build_id(reader_take(&all, segment->p_memsz),
				  segment->p_align == 8 ? 8 : 4, &id)) {
			*salt = salt_of(object, id);
			return true;
		}
	}
	return false;
}
