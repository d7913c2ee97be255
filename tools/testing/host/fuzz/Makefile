# SPDX-License-Identifier: GPL-2.0
#
# libFuzzer, under ASan and UBSan, on all code that reads input from users.
# ../Makefile does a short, repeatable run.
#
#   make O=ABSDIR run SECONDS_EACH=900       fuzz each target for that much CPU time
#   make O=ABSDIR run TARGETS=walker         some of them
#   make O=ABSDIR coverage                   the lines that "run" reached; needs llvm-cov
#   ABSDIR/walker ABSDIR/faults/walker-*     replay a failure

top := $(abspath ../../../..)
O ?= $(top)/build/fuzz
CLANG ?= clang
TARGETS ?= decoder walker walker_arm64 walker_s390 elf converter cpython hotspot hotspot_arm64
SECONDS_EACH ?= 900

checks := -fsanitize=address,undefined -fno-sanitize-recover=all
# The stack's depth varies with its random start, and would keep a run from repeating.
guidance := -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth
flags := -std=gnu11 -O1 -gline-tables-only -Wall -Werror -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	 $(addprefix -I$(top)/,include tools/include arch/x86/include) \
	 $(addprefix -iquote $(top)/,kernel/sframe tools/unwindctl)

include $(top)/kernel/portable.mk $(top)/tools/unwindctl/converter.mk

table := $(filter-out %/fault,$(portable_table))
product_decoder := $(table)
product_walker := $(call portable_walker,x86)
product_walker_arm64 := $(call portable_walker,arm64)
product_walker_s390 := $(call portable_walker,s390)
product_cpython := $(product_walker)
product_elf := $(portable_elf)
product_hotspot := $(product_walker)
product_hotspot_arm64 := $(product_walker_arm64)
product_converter := $(filter-out %/elf_wrap %/text,$(converter))

own = $(1:%=$(O)/own/%.o)
product = $(1:%=$(O)/product/%.o)
programs := $(addprefix $(O)/,$(TARGETS))

all: $(programs) $(O)/seeds/made

$(O)/decoder: $(call own,tables reference) $(call product,$(product_decoder))
$(O)/walker: $(call own,tables task) $(call product,$(product_walker) $(table))
$(O)/walker_arm64: $(call own,arm64/tables arm64/task) \
		   $(call product,$(product_walker_arm64:%=arm64/%) $(table))
$(O)/walker_s390: $(call own,s390/tables s390/task) \
		  $(call product,$(product_walker_s390:%=s390/%) $(table))
$(O)/cpython: $(call product,$(product_cpython) tools/lib/no_probes)
$(O)/elf: $(call product,$(product_elf))
$(O)/converter: $(call own,tables guarded_buffer large_blocks)
$(O)/converter: $(call product,$(product_converter) $(table))
$(O)/converter: private link_flags := $(converter_libraries) \
	$(foreach name,buffer_extend buffer_append calloc free,-Xlinker --wrap=$(name))

$(O)/hotspot: $(call product,$(product_hotspot) tools/lib/no_probes)
$(O)/hotspot_arm64: $(call product,$(addprefix arm64/,$(product_hotspot_arm64) tools/lib/no_probes))

$(programs): $(O)/%: $(call own,% fuzz)
	@$(CLANG) $(checks) $(PROFILE) -fsanitize=fuzzer -o $@ $^ $(link_flags)

# Only the product's edges guide the fuzzer, and only they are counted.
compile = @mkdir -p $(@D) && $(CLANG) $(flags) $(checks) -MMD -MP -c -o $@ $<
compile_product = $(compile) $(PROFILE) $(guidance)

$(O)/product/%.o: $(top)/%.c Makefile
	$(compile_product)

# The walkers for the other architectures are plain C too.
define foreign_rules
$(O)/product/$(1)/%.o: flags := $(subst /x86/,/$(1)/,$(flags))
$(O)/own/$(1)/%.o: flags := $(subst /x86/,/$(1)/,$(flags))
$(O)/own/%_$(1).o: flags := $(subst /x86/,/$(1)/,$(flags))

$(O)/product/$(1)/%.o: $(top)/%.c Makefile
	$$(compile_product)

$(O)/own/$(1)/%.o: %.c Makefile
	$$(compile)

$(O)/own/%_$(1).o: %.c Makefile
	$$(compile)
endef

$(foreach arch,arm64 s390,$(eval $(call foreign_rules,$(arch))))

$(O)/own/%.o: %.c Makefile
	$(compile)

# seeds.py converts only a few small files with this copy, so it is built without optimization.
$(O)/unwindctl/unwindctl: FORCE
	@$(MAKE) -s --no-print-directory -C $(top)/tools/unwindctl O=$(@D) CFLAGS=-O0

$(O)/seeds/made: seeds.py cpython_seeds.py foreign_seeds.py $(O)/unwindctl/unwindctl \
		 ../runtimes/cpython_mock.c ../runtimes/hotspot_mock.c \
		 $(wildcard *.S *.inc ../converter/fixtures/*.* ../toolchain/programs/*)
	@$(RM) -r $(@D)
	@python3 -B seeds.py $(O)/unwindctl/unwindctl $(@D)
	@touch $@

run: all
	@FUZZERS=$(O) FUZZ_SECONDS=$(SECONDS_EACH) /usr/bin/python3 -B -m pytest --capture=no \
		$(TARGETS:%='test_fuzz.py::test_fuzzer[%]')

coverage: $(TARGETS:%=coverage-%)

profiled: $(O)/seeds/made
	@$(MAKE) -s O=$(O)/profiled PROFILE="-fprofile-instr-generate -fcoverage-mapping" \
		$(TARGETS:%=$(O)/profiled/%)

coverage-%: profiled
	@cd $(O)/profiled && \
		LLVM_PROFILE_FILE=$*.raw ./$* -runs=0 ../corpus/$* ../seeds/$* 2>$*.log && \
		llvm-profdata merge -o $*.data $*.raw && \
		llvm-cov report -instr-profile=$*.data $* $(product_$*:%=$(top)/%.c)

-include $(if $(wildcard $(O)/product),$(shell find $(O)/own $(O)/product -name '*.d'))

.PHONY: all run coverage profiled FORCE
.DELETE_ON_ERROR:
