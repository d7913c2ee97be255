# SPDX-License-Identifier: GPL-2.0
#
# For the tests' Makefiles: which releases of binutils there are on this machine.

BINUTILS_RELEASES := $(or $(shell $(dir $(lastword $(MAKEFILE_LIST)))binutils --list),\
			  $(error scripts/binutils failed))
# Releases from 2.45 on need micromamba, so either all are available or none.
HAVE_NEW_BINUTILS := $(filter 2.46,$(BINUTILS_RELEASES))
NEWEST_X86_BINUTILS := $(lastword $(filter-out %-arm64,$(BINUTILS_RELEASES)))
BINUTILS_CFLAGS := $(if $(HAVE_NEW_BINUTILS),-DHAVE_NEW_BINUTILS)

# $(call binutils_stamp,DIRECTORY): a file there that changes whenever the list does.
binutils_stamp = $(shell mkdir -p $(1) && cd $(1) && \
	{ grep -qsx '$(BINUTILS_RELEASES)' releases || echo $(BINUTILS_RELEASES) >releases; } \
	)$(1)/releases
