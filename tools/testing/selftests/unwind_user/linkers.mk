# SPDX-License-Identifier: GPL-2.0
# One program as each linker can link it, and one library with every kind of .sframe.

LINKED := $(filter-out linked_gold_static-pie, \
	    $(foreach linker,bfd gold lld mold, \
	      $(addprefix linked_$(linker)_,pie no-pie static static-pie)))

$(LINKED:%=$(OUTPUT)/%): $(OUTPUT)/linked_%: $(OUTPUT)/linked.o $(OUTPUT)/lib_stack.o
	$(call msg,LD,,$@)
	$(Q)$(CC) -fuse-ld=$(subst _, -,$*) $^ -o $@

$(OUTPUT)/linked.o: programs/linked.c $(LOCAL_HDRS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) -c $< -o $@

# Each is named libparts_RELEASE_KIND.so, for the binutils that assemble it.
PARTS := $(foreach release,2.40 2.44 2.45 2.46,$(release)_plain $(release)_ibt) \
	 $(foreach release,2.40 2.46,$(addprefix $(release)_,gold lld mold)) \
	 2.44_stripped 2.44_duplicate 2.44_duplicate-mold 2.40_relocatable 2.44_relocatable \
	 2.44_partial 2.45_foreign 2.44_collected 2.46_collected 2.46_discarded
PARTS := $(filter $(addsuffix _%,$(BINUTILS_RELEASES)),$(PARTS))

TEST_GEN_FILES += $(LINKED) $(PARTS:%=libparts_%.so)

$(OUTPUT)/binutils_%:
	$(Q)ln -sfn "$$($(UNWIND_USER_TOP)/scripts/binutils $*)" $@

part_release = $(word 1,$(subst _, ,$*))
part_variant = $(word 2,$(subst _, ,$*))
part_binutils = $(OUTPUT)/binutils_$(part_release)/
part_objects = $(foreach part,$(2),$(OUTPUT)/part_$(1)_$(part).o)

PART_FLAGS_1 := -DPART=1 -Wa,--gsframe
PART_FLAGS_2 := -DPART=2 -Wa,--gsframe
PART_FLAGS_3 := -DPART=3 -Wa,--gsframe
PART_FLAGS_2-bare := -DPART=2
PART_FLAGS_2-duplicate := $(PART_FLAGS_2) -DDUPLICATE

.SECONDEXPANSION:
.PRECIOUS: $(OUTPUT)/binutils_% $(OUTPUT)/part_%.o

$(OUTPUT)/part_%.o: programs/part.S | $(OUTPUT)/binutils_$$(part_release)
	$(Q)$(CC) -B$(part_binutils) $(PART_FLAGS_$(part_variant)) -c $< -o $@

$(OUTPUT)/part_%_joined.o: $$(call part_objects,$$*,1 2 3)
	$(Q)$(part_binutils)ld -r $^ -o $@

PARTS_OF_duplicate := 1 2-duplicate 3
PARTS_OF_duplicate-mold := $(PARTS_OF_duplicate)
PARTS_OF_relocatable := joined
PARTS_OF_partial := 1 2-bare 3
PARTS_OF_foreign := 1 3

LINK_ibt := -Wl,-z,ibtplt
LINK_gold := -fuse-ld=gold
LINK_lld := -fuse-ld=lld
LINK_mold := -fuse-ld=mold
LINK_duplicate-mold := $(LINK_mold)
LINK_collected := -Wl,--gc-sections
LINK_discarded := -Wl,--discard-sframe

# ld reports the object of another release as an error, and links all the same.
$(OUTPUT)/libparts_2.45_foreign.so: $(call part_objects,2.44,2)
LINK_foreign := 2>/dev/null

$(OUTPUT)/libparts_%.so: \
		$$(call part_objects,$$(part_release),$$(or $$(PARTS_OF_$$(part_variant)),1 2 3))
	$(call msg,LD,,$@)
	$(Q)$(CC) -B$(part_binutils) -shared -nostdlib -Wl,-z,lazy $^ -o $@ $(LINK_$(part_variant))
	$(Q)$(if $(filter stripped,$(part_variant)),$(part_binutils)objcopy --strip-all $@)
