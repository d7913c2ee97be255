# SPDX-License-Identifier: GPL-2.0
# The converter's sources, from the top and without their suffix. Tests and fuzzers link them too.

# Zydis, which decodes x86-64 code, does not run on big-endian machines.
has_zydis := $(if $(filter s390x-%,$(shell $(CC) -dumpmachine)),,y)

converter := $(filter-out %/sandbox %/json_text %/decode_x86_64$(if $(has_zydis),_none), \
	$(patsubst $(top)/%.c,%,$(wildcard $(patsubst %,$(top)/tools/unwindctl/%/*.c, \
		util arch elf cfi sframe infer go fixups runtimes convert))))
converter_libraries := -ldw -lelf $(if $(has_zydis),-lZydis)
