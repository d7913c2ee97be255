// SPDX-License-Identifier: GPL-2.0
/* A product of matrices, in a library with 11 MB of assembly that has no CFI. */
#include <cblas.h>

#include "chains.h"

#define N	192

static double a[N * N], b[N * N], product[N * N];

void set_up(void)
{
	for (int i = 0; i < N * N; i++) {
		a[i] = i % 17;
		b[i] = i % 5;
	}
}

void work(void)
{
	cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, N, N, N, 1, a, N, b, N, 0, product, N);
}
