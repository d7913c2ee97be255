# SPDX-License-Identifier: GPL-2.0
"""Fetch, build and boot the test guests; see Documentation/testing.rst."""
