// SPDX-License-Identifier: GPL-2.0
/* libgcrypt's assembly. */
#include <gcrypt.h>

#include "scenario.h"

static unsigned char input[512], output[sizeof(input)];

static void play_sha(void)
{
	gcry_md_hash_buffer(GCRY_MD_SHA1, output, input, 300);
	gcry_md_hash_buffer(GCRY_MD_SHA256, output, input, 300);
	gcry_md_hash_buffer(GCRY_MD_SHA512, output, input, 300);
}

static void encrypt(int algorithm, int mode)
{
	gcry_cipher_hd_t cipher;

	ensure(!gcry_cipher_open(&cipher, algorithm, mode, 0));
	ensure(!gcry_cipher_setkey(cipher, input, 32) && !gcry_cipher_setiv(cipher, input, 12));
	ensure(!gcry_cipher_encrypt(cipher, output, sizeof(output), input, sizeof(input)));
	gcry_cipher_close(cipher);
}

static void play_ciphers(void)
{
	encrypt(GCRY_CIPHER_AES256, GCRY_CIPHER_MODE_GCM);
	encrypt(GCRY_CIPHER_CHACHA20, GCRY_CIPHER_MODE_POLY1305);
}

static void play_power(void)
{
	gcry_mpi_t modulus = gcry_mpi_new(0), base = gcry_mpi_new(0);

	gcry_mpi_set_bit(modulus, 500);
	gcry_mpi_sub_ui(modulus, modulus, 105);
	gcry_mpi_rshift(base, modulus, 9);
	gcry_mpi_powm(base, base, gcry_mpi_set_ui(NULL, 5), modulus);
}

static void prepare(void)
{
	ensure(gcry_check_version(NULL));
	play_sha();
	play_ciphers();
	play_power();
}

const struct scenario scenarios[] = {
	{ "sha", play_sha, prepare },
	{ "ciphers", play_ciphers, prepare },
	{ "power", play_power, prepare },
	{}
};
