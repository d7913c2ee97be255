# SPDX-License-Identifier: GPL-2.0
# The manual's examples, and the parts of a checkout that they use.

# The first three have tests of their own, and the others' commands start guests.
OTHER_PAGES := install java library testing oracle figures
USER_PAGES := $(filter-out $(addprefix %/,$(OTHER_PAGES:=.rst)), \
			   $(wildcard $(UNWIND_USER_TOP)/Documentation/*.rst))

TEST_GEN_FILES += manual

$(OUTPUT)/manual: manual_pages
	$(Q)rm -rf $@
	$(Q)$(UNWIND_USER_TOP)/scripts/examples $@/examples $(USER_PAGES)
	$(Q)cd $(UNWIND_USER_TOP) && cp --parents samples/jit/Makefile samples/jit/jit.c \
		include/uapi/linux/*.h tools/demo/whole_stacks.py $@

.PHONY: manual_pages
