// SPDX-License-Identifier: GPL-2.0
/* OpenSSL's assembly. Each scene is played once beforehand, to get the set-up out of the way. */
#include <openssl/bn.h>
#include <openssl/evp.h>

#include "scene.h"

static unsigned char input[1024], output[sizeof(input) + EVP_MAX_MD_SIZE];

static void digest(const EVP_MD *kind)
{
	ensure(EVP_Digest(input, 300, output, NULL, kind, NULL));
}

static void play_sha(void)
{
	digest(EVP_sha1());
	digest(EVP_sha256());
	digest(EVP_sha512());
}

static void encrypt(const EVP_CIPHER *kind)
{
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	int size;

	ensure(EVP_EncryptInit(context, kind, input, input));
	ensure(EVP_EncryptUpdate(context, output, &size, input, sizeof(input)));
	ensure(EVP_EncryptFinal(context, output, &size));
	EVP_CIPHER_CTX_free(context);
}

static void play_aes_gcm(void)
{
	encrypt(EVP_aes_128_gcm());
}

static void play_chacha(void)
{
	encrypt(EVP_chacha20_poly1305());
}

/* The heart of RSA, with an exponent that is short enough to step through. */
static void power(int bits)
{
	BIGNUM *base = BN_new(), *exponent = BN_new(), *modulus = BN_new(), *result = BN_new();
	BN_CTX *context = BN_CTX_new();

	ensure(BN_set_bit(modulus, bits) && BN_sub_word(modulus, 105));
	ensure(BN_set_bit(base, bits - 9) && BN_sub_word(base, 7) && BN_set_word(exponent, 0x2b));
	ensure(BN_mod_exp_mont_consttime(result, base, exponent, modulus, context, NULL));
	BN_CTX_free(context);
}

static void play_rsa(void)
{
	power(512);
}

const struct scene scenes[] = {
	{ "sha", play_sha, play_sha },
	{ "aes_gcm", play_aes_gcm, play_aes_gcm },
	{ "chacha", play_chacha, play_chacha },
	{ "rsa", play_rsa, play_rsa },
	{}
};
