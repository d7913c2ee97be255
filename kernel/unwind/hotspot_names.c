// SPDX-License-Identifier: GPL-2.0
/* Names the frames of HotSpot's code cache. An ID is a hash of the text, so it outlives reuse. */
#include "hotspot.h"

/* A symbol with this count of references is never freed, so its address stands for its text. */
#define PERMANENT		0xffff
#define SMALLEST_PAGE		4096
#define MAX_STUB_NAME		64
/* Far more than any compiler inlines, and fewer than the memo holds. */
#define MAX_SCOPES		128
/* How many instructions between two PcDescs are checked for a way in or out. */
#define MAX_STRETCH		32

/* The numbers in scope descriptions have up to five bytes. One below this is the last. */
#define FIRST_HIGH_BYTE		192
#define BITS_PER_BYTE_USED	6

/* uw_name.detail */
enum what {
	METHOD,
	BLOB,
	UNKNOWN_METHOD,
	UNKNOWN_STUB,
	INTERPRETER,
	CALL_STUB,
};

static const char *const fixed_texts[] = {
	[UNKNOWN_METHOD]	= "[unknown Java method]",
	[UNKNOWN_STUB]		= "[JVM stub]",
	[INTERPRETER]		= "Interpreter",
	[CALL_STUB]		= "call_stub",
};

struct symbol {
	unsigned long body;
	unsigned int length;
	bool is_permanent;
};

static bool read_symbol(struct uw_walk *walk, unsigned long pointer, struct symbol *symbol)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	unsigned long address, head;

	if (!uw_read_heap(walk, pointer, &address) || !uw_read_heap(walk, address, &head))
		return false;

	symbol->body = address + jvm->symbol.body;
	symbol->length = min_t(unsigned int, (u16)(head >> 8 * jvm->symbol.length), UW_TEXT_SIZE);
	symbol->is_permanent = (u16)(head >> 8 * jvm->symbol.refcount) == PERMANENT;
	return symbol->length;
}

static bool read_symbols(struct uw_walk *walk, unsigned long method, struct symbol *class,
			 struct symbol *name)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	unsigned long const_method, pool, holder;
	u32 index;

	return method && uw_read_heap(walk, method + jvm->method.const_method, &const_method) &&
	       uw_read_heap(walk, const_method + jvm->const_method.constants, &pool) &&
	       uw_read_field(walk, const_method + jvm->const_method.name_index, &index) &&
	       uw_read_heap(walk, pool + jvm->pool.pool_holder, &holder) &&
	       read_symbol(walk, holder + jvm->klass.name, class) &&
	       read_symbol(walk, pool + jvm->pool.size + (u16)index * sizeof(long), name);
}

/* The text is read if it runs on into another page, which has to be there when it is spelled. */
static bool hash_symbol(struct uw_walk *walk, const struct symbol *symbol, u64 *hash)
{
	if (!symbol->is_permanent || symbol->body % SMALLEST_PAGE + symbol->length > SMALLEST_PAGE)
		return uw_hash_heap(walk, symbol->body, symbol->length, hash);

	*hash = uw_mix(*hash, symbol->body);
	return true;
}

/* Return: 0 if they cannot be read. */
static u64 id_of(struct uw_walk *walk, const struct symbol *class, const struct symbol *name)
{
	u64 hash = walk->seed;

	return hash_symbol(walk, class, &hash) && hash_symbol(walk, name, &hash) ?
	       uw_make_id(hash) : 0;
}

static __always_inline void fill(struct uw_name *name, unsigned int frame, enum what what, u64 id,
				 unsigned long object)
{
	uw_set_name(name, UW_RUNTIME_HOTSPOT, object, frame);
	name->id = id;
	name->detail = what;
}

/* Return: whether there was room. */
static bool add(struct uw_names *names, unsigned int frame, enum what what, u64 id,
		unsigned long object)
{
	if (unlikely(names->nr == names->max)) {
		uw_cut_names(names, frame, UNWIND_USER_DEPTH_LIMIT);
		return false;
	}

	fill(&names->at[names->nr++], frame, what, id, object);
	return true;
}

static bool add_fixed(struct uw_walk *walk, struct uw_names *names, unsigned int frame,
		      enum what what)
{
	return add(names, frame, what, uw_make_id(uw_mix(walk->seed, what)), 0);
}

static __always_inline struct uw_known_method *method_set(struct uw_hotspot_memo *memo, u64 key)
{
	return memo->methods[key * GOLDEN_RATIO_64 >> (64 - UW_HOTSPOT_SET_BITS)];
}

/* Return: the ID of a @method, or 0. It means nothing if the walk's @salt is 0. */
static __always_inline u64 recall_method(struct uw_hotspot_memo *memo, u64 salt,
					 unsigned long method)
{
	const struct uw_known_method *set = method_set(memo, salt + method);

	if (likely(set[0].key == salt + method))
		return set[0].id;
	return set[1].key == salt + method ? set[1].id : 0;
}

static u64 identify(struct uw_walk *walk, unsigned long method)
{
	u64 salt = walk->jvm.method_salt;
	u64 id = salt ? recall_method(&walk->memo->hotspot, salt, method) : 0;
	struct uw_known_method *set;
	struct symbol class, name;

	if (id || !read_symbols(walk, method, &class, &name))
		return id;

	id = id_of(walk, &class, &name);
	if (id && salt) {
		set = method_set(&walk->memo->hotspot, salt + method);
		set[1] = set[0];
		set[0] = (struct uw_known_method){ salt + method, id };
	}
	return id;
}

static bool add_method(struct uw_walk *walk, struct uw_names *names, unsigned int frame,
		       unsigned long method)
{
	const struct uw_name *last = names->at + names->nr;
	u64 id;

	/* Recursion */
	if (names->nr && last[-1].object == method && last[-1].kind == UW_RUNTIME_HOTSPOT &&
	    last[-1].detail == METHOD && !last[-1].text)
		return add(names, frame, METHOD, last[-1].id, method);

	id = identify(walk, method);
	return id && add(names, frame, METHOD, id, method);
}

/* Return: the ID of the @text at @address, or 0. */
static u64 read_stub_name(struct uw_walk *walk, unsigned long address, char *text)
{
	u64 hash = uw_mix(walk->seed, BLOB);
	unsigned long word = 0;
	unsigned int i;

	for (i = 0; i < MAX_STUB_NAME - 1; i++, address++) {
		if ((!i || !(address % sizeof(word))) &&
		    !uw_read_heap(walk, address & -sizeof(word), &word))
			return 0;
		text[i] = word >> address % sizeof(word) * 8;
		if (!text[i])
			break;
		hash = uw_mix(hash, text[i]);
	}
	text[i] = 0;
	return i ? uw_make_id(hash) : 0;
}

static bool add_stub(struct uw_walk *walk, struct uw_names *names, unsigned int frame,
		     unsigned long blob)
{
	char text[MAX_STUB_NAME];
	unsigned long name;
	u64 id = 0;

	if (blob && uw_read_heap(walk, blob + uw_jvm(walk)->blob.name, &name))
		id = read_stub_name(walk, name, text);
	return id ? add(names, frame, BLOB, id, name) : add_fixed(walk, names, frame, UNKNOWN_STUB);
}

/* A method, inlined or not, and where in it the code stands. */
struct scope {
	u32 sender;		/* the scope that it is inlined into, or 0 */
	u32 method;		/* an index in the metadata, from 1 */
	u32 bci;
};

static bool read_scope(struct uw_walk *walk, unsigned long address, struct scope *scope)
{
	u32 *const numbers[] = { &scope->sender, &scope->method, &scope->bci };
	u8 excluded = uw_jvm(walk)->excluded_bytes, byte;
	unsigned long word = 0, first = address;
	unsigned int i, j;

	for (i = 0; i < ARRAY_SIZE(numbers); i++) {
		*numbers[i] = 0;
		for (j = 0, byte = FIRST_HIGH_BYTE; j < 5 && byte >= FIRST_HIGH_BYTE; j++) {
			if ((address == first || !(address % sizeof(word))) &&
			    !uw_read_heap(walk, address & -sizeof(word), &word))
				return false;
			byte = word >> address++ % sizeof(word) * 8;
			*numbers[i] += (u32)(byte - excluded) << j * BITS_PER_BYTE_USED;
		}
	}
	return scope->method;
}

/* Return: how many scopes there are from the one at @offset outwards; 0 if they are unreadable. */
static unsigned int depth_of(struct uw_walk *walk, unsigned long data, u32 offset)
{
	struct scope scope = { .sender = offset };
	unsigned int depth;

	for (depth = 0; scope.sender; depth++) {
		if (depth == MAX_SCOPES || !read_scope(walk, data + scope.sender, &scope))
			return 0;
	}
	return depth;
}

/* Return: the innermost scope of @a that is the same inlined call as one of @b; 0 for none. */
static u32 shared_scope(struct uw_walk *walk, unsigned long data, u32 a, u32 b)
{
	unsigned int depth_a = depth_of(walk, data, a), depth_b, depth;
	struct scope of_a, of_b;
	u32 shared = 0;

	if (depth_a < 2)
		return 0;
	depth_b = depth_of(walk, data, b);
	if (depth_b < 2)
		return 0;

	for (depth = max(depth_a, depth_b); depth; depth--) {
		if ((depth <= depth_a && !read_scope(walk, data + a, &of_a)) ||
		    (depth <= depth_b && !read_scope(walk, data + b, &of_b)))
			return 0;

		if (depth <= depth_a && depth <= depth_b) {
			if (of_a.method != of_b.method)
				shared = 0;
			else if (!shared || of_a.bci != of_b.bci)
				shared = depth > 1 ? a : 0;
		}
		a = depth <= depth_a ? of_a.sender : a;
		b = depth <= depth_b ? of_b.sender : b;
	}
	return shared;
}

static bool runs_straight(struct uw_walk *walk, unsigned long ip, unsigned long end)
{
	struct uw_opcode op;
	unsigned int i;

	for (i = 0; i < MAX_STRETCH && ip < end; i++, ip += op.size) {
		if (!uw_decode_at(walk, ip, &op) || op.flow == UW_FLOW_JUMP ||
		    op.flow == UW_FLOW_RETURN || op.flow == UW_FLOW_TRAP)
			return false;
	}
	return ip == end;
}

static bool describes_all_code(struct uw_walk *walk)
{
	unsigned long flag = uw_jvm(walk)->debug_non_safepoints;
	u32 value;

	return flag &&
	       uw_read_field(walk, walk->instances[UW_RUNTIME_HOTSPOT].bias + flag, &value) &&
	       (u8)value;
}

/*
 * Finds the innermost scope that @ip is sure to be in, or 0 for the compiled method itself. Away
 * from safepoints, that is one which the code is in both before and after, without a break.
 */
static bool find_scope(struct uw_walk *walk, unsigned long blob, unsigned long data,
		       unsigned long ip, bool is_call, u32 *scope)
{
	struct uw_pc_desc before, after;

	if (!uw_find_pc_descs(walk, blob, ip, &before, &after))
		return false;

	if (is_call && before.pc == ip) {
		*scope = before.scope;
	} else if (describes_all_code(walk)) {
		/* Each then stands at the end of the code that it describes. */
		*scope = after.scope;
	} else {
		*scope = after.pc - before.pc > MAX_STRETCH * 8 ? 0 :
			 shared_scope(walk, data, before.scope, after.scope);
		if (*scope && !runs_straight(walk, before.pc, after.pc))
			*scope = 0;
	}
	return true;
}

static noinline bool add_scopes(struct uw_walk *walk, struct uw_names *names, unsigned int frame,
				unsigned long blob, bool is_call)
{
	const struct uw_hotspot *jvm = uw_jvm(walk);
	unsigned long data, metadata, method, outermost;
	struct scope scope;
	unsigned int i;

	if (!uw_read_heap(walk, blob + jvm->nmethod.method, &outermost) ||
	    !uw_read_place(walk, blob, jvm->nmethod.scopes_data, &data) ||
	    !find_scope(walk, blob, data, walk->frames[frame], is_call, &scope.sender))
		return false;
	if (!scope.sender)
		return add_method(walk, names, frame, outermost);
	if (!uw_read_place(walk, blob, jvm->nmethod.metadata, &metadata))
		return false;

	for (i = 0; i < MAX_SCOPES; i++) {
		if (!read_scope(walk, data + scope.sender, &scope) ||
		    !uw_read_heap(walk, metadata + (scope.method - 1) * sizeof(long), &method) ||
		    !add_method(walk, names, frame, method))
			break;
		if (!scope.sender)
			return method == outermost;
	}
	return false;
}

/* The walk has checked the site, unless a later frame has taken its place. */
static bool add_site(struct uw_walk *walk, struct uw_names *names, unsigned int frame,
		     unsigned long blob, bool exact)
{
	unsigned int i, room, first = names->nr;
	struct uw_hotspot_memo *memo;
	struct uw_call_site *site;
	struct uw_scope *scope;

	if (!add_scopes(walk, names, frame, blob, !exact))
		return false;

	memo = walk->memo ? &walk->memo->hotspot : NULL;
	site = memo ? uw_find_site(memo, uw_site_key(walk, walk->frames[frame], exact)) : NULL;
	if (!site)
		return true;

	/* A site's scopes do not wrap round. */
	site->nr_scopes = names->nr - first;
	room = UW_HOTSPOT_NR_SCOPES - memo->nr_scopes % UW_HOTSPOT_NR_SCOPES;
	site->first_scope = memo->nr_scopes + (room < site->nr_scopes ? room : 0);
	memo->nr_scopes = site->first_scope + site->nr_scopes;

	scope = &memo->scopes[site->first_scope % UW_HOTSPOT_NR_SCOPES];
	for (i = first; i < names->nr; i++)
		*scope++ = (struct uw_scope){ names->at[i].id, names->at[i].object };
	return true;
}

static bool add_frame(struct uw_walk *walk, struct uw_names *names, unsigned int frame)
{
	unsigned long note = walk->marks[frame].note, object = note & ~UW_NOTE_MASK;

	switch (note & UW_NOTE_MASK) {
	case UW_NOTE_SITE:
		return add_site(walk, names, frame, object, false);
	case UW_NOTE_PLACE:
		return add_site(walk, names, frame, object, true);
	case UW_NOTE_METHOD:
		return add_method(walk, names, frame, object);
	case UW_NOTE_CALL:
		return add_scopes(walk, names, frame, object, true);
	case UW_NOTE_COMPILED:
		return add_scopes(walk, names, frame, object, false);
	case UW_NOTE_STUB:
		return add_stub(walk, names, frame, object);
	case UW_NOTE_CALL_STUB:
		return add_fixed(walk, names, frame, CALL_STUB);
	default:
		return add_fixed(walk, names, frame, INTERPRETER);
	}
}

/* Return: the name after those of the site with that @key; %NULL if they are not to be had. */
static __always_inline struct uw_name *recall_site(struct uw_hotspot_memo *memo, u64 key,
						   struct uw_name *name,
						   const struct uw_name *limit, unsigned long frame)
{
	const struct uw_call_site *site = uw_find_site(memo, key);
	const struct uw_scope *scope;
	unsigned long nr;

	if (unlikely(!site))
		return NULL;

	nr = site->nr_scopes;
	if (!nr || name == limit || memo->nr_scopes - site->first_scope > UW_HOTSPOT_NR_SCOPES)
		return NULL;

	scope = &memo->scopes[site->first_scope % UW_HOTSPOT_NR_SCOPES];
	fill(name++, frame, METHOD, scope->id, scope->method);
	while (unlikely(--nr)) {
		if (name == limit)
			return NULL;
		scope++;
		fill(name++, frame, METHOD, scope->id, scope->method);
	}
	return name;
}

/* Adds the names of frames up to @end for as long as the memo has them. Return: the next frame. */
static noinline unsigned int recall_frames(struct uw_walk *walk, struct uw_names *names,
					   unsigned long frame, unsigned long end)
{
	struct uw_hotspot_memo *const memo = &walk->memo->hotspot;
	const u64 salt = walk->jvm.method_salt, *const frames = walk->frames;
	const struct uw_mark *const marks = walk->marks;
	struct uw_name *name = names->at + names->nr, *next;
	const struct uw_name *const limit = names->at + names->max;

	for (; frame < end; frame++, name = next) {
		unsigned long note = marks[frame].note, kind = note & UW_NOTE_MASK;
		u64 id;

		if (kind == UW_NOTE_METHOD) {
			id = recall_method(memo, salt, note - kind);
			if (!id || !salt || name == limit)
				break;
			fill(name, frame, METHOD, id, note - kind);
			next = name + 1;
		} else if (kind == UW_NOTE_SITE) {
			next = recall_site(memo, uw_site_key(walk, frames[frame], false), name,
					   limit, frame);
		} else if (kind == UW_NOTE_PLACE) {
			next = recall_site(memo, uw_site_key(walk, frames[frame], true), name,
					   limit, frame);
		} else {
			next = uw_in_code_cache(walk, frames[frame]) ? NULL : name;
		}
		if (!next)
			break;
	}
	names->nr = name - names->at;
	return frame;
}

void uw_hotspot_collect(struct uw_walk *walk, struct uw_names *names)
{
	unsigned int frame;

	walk->jvm.method_salt = walk->memo ? uw_method_salt(walk) : 0;
	for (frame = names->nr_native; frame < min(walk->nr_frames, names->nr_frames); frame++) {
		unsigned int first, end = min(walk->nr_frames, names->nr_frames);
		unsigned long absent = walk->absent;

		if (walk->memo)
			frame = recall_frames(walk, names, frame, end);
		if (frame == end || !uw_in_code_cache(walk, walk->frames[frame]))
			continue;

		first = names->nr;
		if ((add_frame(walk, names, frame) || frame + 1 == names->nr_frames) &&
		    !(uw_is_resumed(walk) && uw_may_have_successor(walk, frame)))
			continue;

		names->nr = first;
		add_fixed(walk, names, frame, UNKNOWN_METHOD);
		/* The second cut makes the task fetch the page, and walk again. */
		if (walk->budget < 0)
			uw_cut_names(names, frame, UNWIND_USER_DEPTH_LIMIT);
		else if (walk->absent != absent && !uw_is_resumed(walk))
			uw_cut_names(names, frame, UNWIND_USER_UNREADABLE);
	}
}

/*
 * Java's UTF-8 has NUL in two bytes, and each half of a surrogate pair in three.
 * Return: the new length.
 */
static unsigned int to_plain_utf8(u8 *text, unsigned int length)
{
	const u8 *from = text, *end = text + length;
	u8 *to = text;

	while (from < end) {
		if (end - from >= 6 && from[0] == 0xed && (from[1] & 0xf0) == 0xa0 &&
		    from[3] == 0xed && (from[4] & 0xf0) == 0xb0) {
			u32 code = 0x10000 + ((from[1] & 0xf) << 16 | (from[2] & 0x3f) << 10 |
					      (from[4] & 0xf) << 6 | (from[5] & 0x3f));

			*to++ = 0xf0 | code >> 18;
			*to++ = 0x80 | (code >> 12 & 0x3f);
			*to++ = 0x80 | (code >> 6 & 0x3f);
			*to++ = 0x80 | (code & 0x3f);
			from += 6;
		} else if (end - from >= 3 && from[0] == 0xed && from[1] >= 0xa0) {
			*to++ = '?';
			from += 3;
		} else if (end - from >= 2 && from[0] == 0xc0) {
			*to++ = '?';
			from += 2;
		} else {
			*to++ = *from++;
		}
	}
	return to - text;
}

/* As Class.getName() has it, with a slash before the address that ends a hidden class's name. */
static void to_external_name(char *text, unsigned int length)
{
	unsigned int i;

	for (i = 0; i < length; i++) {
		if (text[i] == '/')
			text[i] = '.';
		else if (text[i] == '+' && length - i > 3 && !memcmp(text + i, "+0x", 3))
			text[i] = '/';
	}
}

static bool spell_method(struct uw_walk *walk, const struct uw_name *of, char *text)
{
	unsigned int class_length, name_length;
	struct symbol class, name;

	if (!read_symbols(walk, of->object, &class, &name))
		return false;

	name_length = min_t(unsigned int, name.length, UW_TEXT_SIZE / 2);
	class_length = min_t(unsigned int, class.length, UW_TEXT_SIZE - 2 - name_length);
	if (!uw_copy_heap(walk, class.body, text, class_length) ||
	    !uw_copy_heap(walk, name.body, text + class_length + 1, name_length))
		return false;

	to_external_name(text, class_length);
	text[class_length] = '.';
	text[to_plain_utf8((u8 *)text, class_length + 1 + name_length)] = 0;

	/* The class may have been unloaded since the ID was made. */
	return id_of(walk, &class, &name) == of->id;
}

bool uw_hotspot_spell(struct uw_walk *walk, const struct uw_name *name, struct uw_spelling *to)
{
	if (name->detail == METHOD)
		return spell_method(walk, name, to->function);
	if (name->detail == BLOB)
		return read_stub_name(walk, name->object, to->function) == name->id;

	memcpy(to->function, fixed_texts[name->detail], strlen(fixed_texts[name->detail]) + 1);
	return true;
}
