# SPDX-License-Identifier: GPL-2.0
#
# Lays sframe-profile out in O, as it is installed.

O ?= ../../build/profile
# pprof's own definition of its format
PROFILE_PROTO ?= /usr/share/gocode/src/github.com/google/pprof/proto/profile.proto

SOURCES := sframe-profile $(wildcard sframe_profile/*.py)

all: $(SOURCES:%=$(O)/%) $(O)/sframe_profile/profile_pb2.py

$(O)/sframe_profile/profile_pb2.py: $(PROFILE_PROTO)
	@mkdir -p $(@D)
	protoc --proto_path=$(<D) --python_out=$(@D) $<

$(O)/%: %
	@mkdir -p $(@D)
	@cp $< $@

$(PROFILE_PROTO):
	$(error $@ is missing. Install golang-github-google-pprof-dev, or set PROFILE_PROTO)

.PHONY: all
