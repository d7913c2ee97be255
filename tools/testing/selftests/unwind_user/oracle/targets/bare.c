// SPDX-License-Identifier: GPL-2.0
/* frames.c, built with frame pointers and without CFI. */
#include "frames.h"
#include "scenario.h"

const struct scenario scenarios[] = {
	{ "frames", play_frames },
	{}
};
