// SPDX-License-Identifier: GPL-2.0
/* Finds a loaded object's segments, and tells it from a later object at the same address. */
#include <sys/auxv.h>

#include "library.h"

/* A prime, since objects may be aligned to far more than a page. */
#define NR_PLACES	251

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

struct build_id_note {
	Elf64_Nhdr header;
	char name[sizeof(ELF_NOTE_GNU)];
	u8 id[];
};

static bool is_build_id(const struct build_id_note *note)
{
	return note->header.n_type == NT_GNU_BUILD_ID &&
	       note->header.n_namesz == sizeof(note->name) &&
	       !memcmp(note->name, ELF_NOTE_GNU, sizeof(note->name));
}

static const struct build_id_note *find_among(struct reader notes, u64 alignment)
{
	while (reader_left(&notes) >= sizeof(struct build_id_note)) {
		const struct build_id_note *note = (const void *)notes.next;

		reader_skip(&notes, ALIGN(sizeof(note->header) + note->header.n_namesz, alignment));
		if (!reader_take(&notes, note->header.n_descsz).failed && is_build_id(note))
			return note;
		reader_skip(&notes, -(u64)note->header.n_descsz % alignment);
	}
	return NULL;
}

static const struct build_id_note *find_build_id(const struct dl_find_object *object)
{
	const struct build_id_note *note = NULL;
	const Elf64_Phdr *segment = NULL;

	while (!note && (segment = object_segment(object, PT_NOTE, segment))) {
		struct reader all = reader_at(object->dlfo_link_map->l_addr + segment->p_vaddr);

		note = find_among(reader_take(&all, segment->p_memsz),
				  segment->p_align == 8 ? 8 : 4);
	}
	return note;
}

/* Whether the @note is within the first page, which any object at that address has mapped. */
static bool is_in_first_page(const struct dl_find_object *object, const struct build_id_note *note)
{
	unsigned long offset = (unsigned long)note - (unsigned long)object->dlfo_map_start;

	return offset <= MIN_PAGE_SIZE - sizeof(*note) &&
	       note->header.n_descsz <= MIN_PAGE_SIZE - sizeof(*note) - offset;
}

static u64 mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * GOLDEN_RATIO_64;
	return hash ^ hash >> 32;
}

static u64 salt_of(const struct dl_find_object *object, const struct build_id_note *note)
{
	u64 word, salt = mix((u64)object->dlfo_map_start * GOLDEN_RATIO_64,
			     (u64)object->dlfo_map_end);
	const u8 *end = note->id + note->header.n_descsz;

	/* The last word may begin in the note's name. */
	for (; end > note->id; end -= sizeof(word)) {
		memcpy(&word, end - sizeof(word), sizeof(word));
		salt = mix(salt, word);
	}
	return salt;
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
	/* Where objects that may go away have had their notes. */
	static const struct build_id_note *places[NR_PLACES];
	const struct build_id_note **place, *note;

	place = &places[(unsigned long)object->dlfo_map_start / MIN_PAGE_SIZE % NR_PLACES];
	note = READ_ONCE(*place);
	if (unlikely(!is_in_first_page(object, note) || !is_build_id(note))) {
		if (is_permanent(object)) {
			*salt = PERMANENT_SALT;
			return true;
		}

		note = find_build_id(object);
		if (!note)
			return false;
		WRITE_ONCE(*place, note);
	}
	*salt = salt_of(object, note);
	return true;
}
