# SPDX-License-Identifier: GPL-2.0
#
# The module's sources that also compile in user space, from the top and without their suffix.
# The tools, the library, the tests and the fuzzers run this code, never a copy of it.

portable_decoder := kernel/sframe/decode
portable_table := $(portable_decoder) kernel/base/fault \
		  $(addprefix kernel/sframe/,table table_build table_functions table_plt)
portable_elf := kernel/files/elf
portable_cpython := $(addprefix kernel/unwind/,cpython cpython_thread cpython_name cpython_line \
					       cpython_memo cpython_place)

portable_hotspot := $(addprefix kernel/unwind/,hotspot hotspot_ahead hotspot_code hotspot_memo \
					       hotspot_model hotspot_names)

portable_runtimes := kernel/unwind/runtime kernel/unwind/heap $(portable_cpython)
# $(call portable_walker,DIRECTORY UNDER arch/)
portable_walker = $(addprefix kernel/unwind/,user signal sframe fp apply return_address cache) \
		  $(portable_runtimes) \
		  $(if $(filter-out s390,$(1)),kernel/unwind/fp_owner $(portable_hotspot) \
			arch/$(1)/opcode) \
		  $(addprefix arch/$(1)/,frame_pointer signal_frame)
