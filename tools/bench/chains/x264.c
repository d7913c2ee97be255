// SPDX-License-Identifier: GPL-2.0
/* Encodes video. The library's SIMD has no CFI, and some of it realigns the stack. */
#include <stddef.h>
#include <stdint.h>
#include <x264.h>

#include "chains.h"

#define SIDE	128

static x264_picture_t picture;
static x264_t *encoder;

void set_up(void)
{
	x264_param_t parameters;

	x264_param_default_preset(&parameters, "medium", NULL);
	parameters.i_width = SIDE;
	parameters.i_height = SIDE;
	parameters.i_threads = 1;
	parameters.i_log_level = X264_LOG_ERROR;
	encoder = x264_encoder_open(&parameters);
	if (!encoder || x264_picture_alloc(&picture, X264_CSP_I420, SIDE, SIDE))
		errx(1, "no encoder");
}

void work(void)
{
	x264_picture_t encoded;
	x264_nal_t *units;
	int nr_units;

	picture.i_pts++;
	for (int i = 0; i < SIDE * SIDE * 3 / 2; i++)
		picture.img.plane[0][i] = (i % SIDE + picture.i_pts) * (i / SIDE) / 8;
	if (x264_encoder_encode(encoder, &units, &nr_units, &picture, &encoded) < 0)
		errx(1, "the encoder has failed");
}
