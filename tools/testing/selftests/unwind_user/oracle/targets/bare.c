// SPDX-License-Identifier: GPL-2.0
/* frames.c, built with frame pointers and without CFI. */
#include "frames.h"
#include "scene.h"

const struct scene scenes[] = {
	{ "frames", play_frames },
	{}
};
