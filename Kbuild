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

include $(here)/kernel/compat/features.mk
include $(here)/kernel/portable.mk

ccflags-y += -I$(here)/include -I$(here)/include/uapi -I$(here)/arch/$(SRCARCH)/include \
	     -I$(here)/kernel

obj-$(CONFIG_UNWIND_USER_TABLES) += unwind_user.o

# $(call layer,DIRECTORY,NAMES)
layer = $(patsubst %,kernel/$(1)/%.o,$(2))

unwind_user-y := $(addsuffix .o,$(portable_table) $(portable_elf) \
				$(call portable_walker,$(SRCARCH))) \
	$(call layer,base,core stats charge) \
	$(call layer,compat,symbols argument_probe hooks callers) \
	$(call layer,files,salt snapshot source read_log proxy helper converter health) \
	$(call layer,files,content store file loader jobs umount) \
	$(call layer,mm,sections mapping map vmas space generated counts watch update hooks) \
	$(call layer,task,regions copy copy_read named look_up uprobes runtimes walk cut_reason) \
	$(call layer,task,late slot client off_cpu request_queue prepare deferred immediate hooks) \
	$(call layer,proc,load process proc) \
	kernel/main.o

-include $(here)/arch/$(SRCARCH)/Makefile

unwind_user-$(CONFIG_UNWIND_USER_PRCTL) += kernel/prctl.o
unwind_user-$(CONFIG_UNWIND_USER_PERF) += kernel/compat/perf.o \
	$(call layer,events,names record callchain)
unwind_user-$(CONFIG_UNWIND_USER_TRACE) += $(call layer,trace,trigger events) \
	$(call layer,compat,trigger_command $(if $(CONFIG_DEBUG_INFO_BTF),btf,no_btf)) \
	$(if $(CONFIG_USER_STACKTRACE_SUPPORT),kernel/compat/trace_option.o kernel/trace/option.o)
