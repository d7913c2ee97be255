# SPDX-License-Identifier: GPL-2.0
#
# Stable updates change these interfaces too, so the version number cannot tell.

# $(call feature,MACRO,HEADER,WORDS): define MACRO if HEADER has WORDS.
feature = $(if $(shell grep -slw '$(strip $(3))' $(srctree)/include/$(strip $(2))),-D$(1))

features := \
	$(call feature,UW_HAVE_PERF_DEFER, uapi/linux/perf_event.h, defer_callchain) \
	$(call feature,UW_HAVE_CALLCHAIN_INIT_NR, linux/perf_event.h, init_nr) \
	$(call feature,UW_HAVE_CALLCHAIN_COOKIE, linux/perf_event.h, defer_cookie) \
	$(call feature,UW_HAVE_PERF_HEADER_INIT, linux/perf_event.h, perf_event_header__init) \
	$(call feature,UW_HAVE_PERF_CONTEXT_ARRAY, linux/sched.h, perf_event_ctxp.perf_nr_task_contexts) \
	$(call feature,UW_HAVE_FTRACE_REGS_ACCESSORS, linux/ftrace.h, ftrace_regs_has_args) \
	$(call feature,UW_HAVE_FIND_INODE_MARK, linux/fsnotify_backend.h, fsnotify_find_inode_mark) \
	$(call feature,UW_HAVE_FILE_USER_PATH, linux/fs.h, file_user_path) \
	$(call feature,UW_HAVE_INODE_GET_CTIME, linux/fs.h, inode_get_ctime) \
	$(call feature,UW_HAVE_INODE_GET_MTIME, linux/fs.h, inode_get_mtime)

ccflags-y += $(features)
