# SPDX-License-Identifier: GPL-2.0

# In a kernel tree, older kernels give $(src) relative to the output directory.
here := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

# Outside a kernel tree nothing else reads Kconfig. "make clean" has no configuration.
ifneq ($(and $(KBUILD_EXTMOD),$(CONFIG_MODULES)),)
requested := $(foreach option,$(filter CONFIG_UNWIND_USER_%,$(.VARIABLES)), \
	$(if $(filter command line,$(origin $(option))),'$(option)=$($(option))'))
problem := $(shell $(here)/scripts/kconfig $(objtree) $(obj)/generated $(requested) 2>&1)
$(if $(problem),$(error $(problem)))
include $(obj)/generated/config.mk
ccflags-y += -include $(obj)/generated/config.h
endif
clean-files += generated/

include $(here)/kernel/attach/features.mk

ccflags-y += -I$(here)/include -I$(here)/include/uapi -I$(here)/arch/$(SRCARCH)/include \
	     -I$(here)/kernel

obj-$(CONFIG_UNWIND_USER_TABLES) += unwind_user.o

# These also compile in user space.
unwind_user-y := $(addprefix kernel/unwind/, \
	fault.o sframe.o table.o table_build.o table_functions.o table_plt.o elf.o \
	walk.o cache.o) \
	$(addprefix arch/$(SRCARCH)/, frame_pointer.o signal_frame.o)

unwind_user-y += $(addprefix kernel/unwind/, \
	source.o converter.o health.o loader.o jobs.o file.o sections.o map.o space.o \
	watch.o task_walk.o obstacle.o slot.o deferred.o sleepers.o immediate.o errands.o \
	preload.o process.o charge.o stats.o cuts.o main.o) \
	$(addprefix kernel/attach/, symbols.o witness.o hooks.o callers.o mm_hooks.o \
				    task_hooks.o mount_hooks.o)

-include $(here)/arch/$(SRCARCH)/Makefile

unwind_user-$(CONFIG_UNWIND_USER_PRCTL) += kernel/unwind/prctl.o kernel/attach/prctl_hooks.o
unwind_user-$(CONFIG_UNWIND_USER_PERF) += kernel/events/callchain.o kernel/attach/perf_hooks.o
unwind_user-$(CONFIG_UNWIND_USER_TRACE) += $(addprefix kernel/trace/, trigger.o events.o) \
	$(addprefix kernel/attach/, trigger_command.o \
		$(if $(CONFIG_DEBUG_INFO_BTF),btf.o,no_btf.o) \
		$(if $(CONFIG_USER_STACKTRACE_SUPPORT),trace_option.o))
