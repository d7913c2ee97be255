# SPDX-License-Identifier: GPL-2.0
# A Go program without C, with and without its symbols and DWARF.

TEST_GEN_FILES += go_runtime go_runtime_stripped

$(OUTPUT)/go_runtime: $(wildcard programs/go_runtime/*)
	$(call msg,GO,,$@)
	$(Q)cd programs/go_runtime && GOCACHE=$(OUTPUT)/go-cache CGO_ENABLED=0 \
		GOARCH=$(if $(filter aarch64,$(MACHINE)),arm64,amd64) go build -buildvcs=false -o $@

$(OUTPUT)/go_runtime_stripped: $(OUTPUT)/go_runtime
	$(call msg,STRIP,,$@)
	$(Q)$(CROSS_COMPILE)strip $< -o $@
