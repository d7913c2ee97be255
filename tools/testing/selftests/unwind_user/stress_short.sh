#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
exec ./stress_all 5 900
