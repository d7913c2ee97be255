// SPDX-License-Identifier: GPL-2.0
/* GMP's assembly, which has neither CFI nor frame pointers. */
#include <gmp.h>

#include "scenario.h"

static void play_arithmetic(void)
{
	mpz_t a, b, c;
	char text[1024];

	mpz_inits(a, b, c, NULL);
	mpz_ui_pow_ui(a, 3, 500);
	mpz_ui_pow_ui(b, 7, 150);
	mpz_mul(c, a, b);
	mpz_add(c, c, a);
	mpz_sub(c, c, b);
	mpz_tdiv_qr(c, a, c, a);
	mpz_mul_2exp(c, c, 67);
	mpz_divexact_ui(c, c, 8);
	mpz_powm_ui(a, a, 21, b);
	mpz_gcd(c, a, b);
	keep(mpz_popcount(a) + mpz_fdiv_ui(a, 1000003));
	ensure(mpz_get_str(text, 10, a));
	mpz_clears(a, b, c, NULL);
}

const struct scenario scenarios[] = {
	{ "arithmetic", play_arithmetic, play_arithmetic },
	{}
};
