// SPDX-License-Identifier: GPL-2.0
/*
 * Defines the trace events. Like the kernel's own stack entries they are in the system
 * "ftrace", whose formats trace-cmd always saves, and have no switch of their own.
 * Frames are logged as text, so that any reader can print them.
 */
#include <linux/cleanup.h>
#include <linux/sizes.h>
#include <linux/string_helpers.h>

#include "base/stats.h"
#include "compat/ftrace.h"
#include "events.h"
#include "mm/counts.h"
#include "mm/space.h"

#define END_SIZE	16
/* A longer path loses its beginning. Escaped, it may be four times as long. */
#define MAX_PATH	768
/* The traced task chooses its paths and its depth. Past this, frames are bare addresses. */
#define MAX_STACK_TEXT	SZ_256K
#define FRAME_PREFIX	"\n => "

struct cookie_entry {
	struct trace_entry header;
	u64 cookie;
};

struct stack_entry {
	struct cookie_entry common;
	u32 nr_frames;
	u32 text_place;
	char end[END_SIZE];
	char text[];
};

#define FIELD(type_name, field_name, c_type, length) {				\
	.type = type_name, .name = field_name, .size = sizeof(c_type),		\
	.align = __alignof__(c_type), .filter_type = FILTER_OTHER, .len = length,	\
}

static struct trace_event_fields cookie_fields[] = {
	FIELD("u64", "cookie", u64, 0),
	{}
};

static struct trace_event_fields stack_fields[] = {
	FIELD("u64", "cookie", u64, 0),
	FIELD("u32", "nr_frames", u32, 0),
	FIELD("__data_loc char[]", "frames", u32, 0),
	FIELD("char[" __stringify(END_SIZE) "]", "end", char[END_SIZE], END_SIZE),
	{}
};

#define COOKIE_FORMAT	"cookie=0x%llx"
#define STACK_FORMAT	COOKIE_FORMAT " frames=%u end=%s%s"
#define FRAMES_FORMAT	COOKIE_FORMAT "%s"

static struct trace_event_call calls[UW_NR_EVENTS];

static enum print_line_t print_event(struct trace_iterator *iterator, int flags,
				     struct trace_event *event)
{
	const struct stack_entry *entry = (void *)iterator->ent;
	enum print_line_t result = trace_raw_output_prep(iterator, event);
	struct trace_seq *seq = &iterator->seq;

	if (result != TRACE_TYPE_HANDLED)
		return result;

	if (event == &calls[UW_EVENT_COOKIE].event)
		trace_seq_printf(seq, COOKIE_FORMAT "\n", entry->common.cookie);
	else if (event == &calls[UW_EVENT_STACK].event)
		trace_seq_printf(seq, STACK_FORMAT "\n", entry->common.cookie, entry->nr_frames,
				 entry->end, entry->text);
	else
		trace_seq_printf(seq, FRAMES_FORMAT "\n", entry->common.cookie, entry->text);
	return trace_handle_return(seq);
}

static struct trace_event_functions functions = {
	.trace = print_event,
};

#define CLASS_OF(class, its_fields) {						\
	.system = "ftrace",							\
	.fields_array = its_fields,						\
	.fields = LIST_HEAD_INIT((class).fields),				\
	.raw_init = trace_event_raw_init,					\
}

static struct trace_event_class cookie_class = CLASS_OF(cookie_class, cookie_fields);
static struct trace_event_class stack_class = CLASS_OF(stack_class, stack_fields);
static struct trace_event_class frames_class = CLASS_OF(frames_class, stack_fields);

#define CALL(what, format, ...) {						\
	.class = &what##_class,							\
	.name = "user_unwind_" #what,						\
	.event.funcs = &functions,						\
	.print_fmt = "\"" format "\", " #__VA_ARGS__,				\
	.flags = TRACE_EVENT_FL_IGNORE_ENABLE,					\
}

static struct trace_event_call calls[UW_NR_EVENTS] = {
	[UW_EVENT_COOKIE] = CALL(cookie, COOKIE_FORMAT, REC->cookie),
	[UW_EVENT_STACK] = CALL(stack, STACK_FORMAT, REC->cookie, REC->nr_frames, REC->end,
				__get_str(frames)),
	[UW_EVENT_FRAMES] = CALL(frames, FRAMES_FORMAT, REC->cookie, __get_str(frames)),
};

/*
 * The log has event files of its own: a PID filter would disable the instance's at
 * the very context switch that a stack is delivered in. The trigger was filtered already.
 *
 * Context: Under the event mutex.
 */
int uw_log_open(struct uw_log *log, struct trace_array *instance)
{
	enum uw_event event;
	int error = 0;

	for (event = 0; event < UW_NR_EVENTS && !error; event++) {
		log->files[event] = (struct trace_event_file){
			.event_call = &calls[event],
			.tr = instance,
		};
		error = uw_trace_will_log(instance, &calls[event]);
	}
	return error;
}

/* Context: Any context, with preemption disabled. */
void uw_log_cookie(struct uw_log *log, u64 cookie)
{
	struct trace_event_buffer buffer;
	struct cookie_entry *entry;

	entry = trace_event_buffer_reserve(&buffer, &log->files[UW_EVENT_COOKIE], sizeof(*entry));
	if (!entry)
		return;

	entry->cookie = cookie;
	trace_event_buffer_commit(&buffer);
}

static void log_text(struct trace_event_file *file, const struct unwind_user_trace *trace,
		     u64 cookie, const char *text, size_t length)
{
	struct trace_event_buffer buffer;
	struct stack_entry *entry;

	entry = trace_event_buffer_reserve(&buffer, file, struct_size(entry, text, length + 1));
	if (!entry)
		return;

	entry->common.header.pid = trace->task->pid;
	entry->common.cookie = cookie;
	entry->nr_frames = trace->nr_frames;
	entry->text_place = (length + 1) << 16 | offsetof(struct stack_entry, text);
	strscpy_pad(entry->end, uw_end_names[trace->end], sizeof(entry->end));
	memcpy(entry->text, text, length);
	entry->text[length] = '\0';
	trace_event_buffer_commit(&buffer);
}

/* Return: the length of the frame's line, or 0 if there is no room for it. */
static size_t format_frame(char *text, size_t room, const struct uw_mapping *mapping, u64 offset)
{
	size_t used = snprintf(text, room, FRAME_PREFIX);

	if (mapping && used < room) {
		size_t length = strlen(mapping->path), kept = min_t(size_t, length, MAX_PATH);

		used += string_escape_mem(mapping->path + length - kept, kept, text + used,
					  room - used, UW_ESCAPE_FLAGS, UW_ESCAPE_ALSO);
	}
	if (used < room)
		used += snprintf(text + used, room - used, "%s0x%llx", mapping ? "+" : "", offset);
	return used < room ? used : 0;
}

/**
 * uw_log_stack() - log a stack, in as many events as it takes
 * @log: where
 * @trace: the stack
 * @cookie: what it was logged under
 * @text: room for %UW_EVENT_TEXT_SIZE bytes
 *
 * Context: Any context, with preemption disabled and RCU watching.
 */
void uw_log_stack(struct uw_log *log, const struct unwind_user_trace *trace, u64 cookie,
		  char *text)
{
	enum uw_event event = UW_EVENT_STACK;
	struct uw_space *space;
	unsigned int i = 0;
	size_t total = 0;

	/* Each event must have room for one frame, or the loop below would not end. */
	BUILD_BUG_ON(4 * MAX_PATH + sizeof(FRAME_PREFIX "+0x") + 16 > UW_EVENT_TEXT_SIZE);

	guard(rcu)();
	space = trace->mappings ? NULL : uw_space_find(trace->task->mm);
	do {
		size_t length = 0, more;

		for (; i < trace->nr_frames; i++, length += more) {
			const struct uw_mapping *mapping = NULL;
			u64 offset = trace->frames[i];

			if (total < MAX_STACK_TEXT)
				mapping = uw_describe_frame(space, trace, i, &offset);
			more = format_frame(text + length, UW_EVENT_TEXT_SIZE - length, mapping,
					    offset);
			if (!more)
				break;
		}
		log_text(&log->files[event], trace, cookie, text, length);
		event = UW_EVENT_FRAMES;
		total += length;
	} while (i < trace->nr_frames);
}

int __init uw_trace_events_init(void)
{
	enum uw_event event;
	int error = 0;

	for (event = 0; event < UW_NR_EVENTS && !error; event++)
		error = uw_trace_add_event(&calls[event]);
	return error;
}
