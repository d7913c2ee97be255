// SPDX-License-Identifier: GPL-2.0
/* OpenSSL's assembly. Each scenario is played once beforehand, to get the set-up out of the way. */
#include <openssl/bn.h>
#include <openssl/evp.h>

#include "scenario.h"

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
	EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
	int size;

	ensure(EVP_EncryptInit(cipher, kind, input, input));
	ensure(EVP_EncryptUpdate(cipher, output, &size, input, sizeof(input)));
	ensure(EVP_EncryptFinal(cipher, output, &size));
	EVP_CIPHER_CTX_free(cipher);
}

static void play_aes_gcm(void)
{
	encrypt(EVP_aes_128_gcm());
}

static void play_chacha(void)
{
	encrypt(EVP_chacha20_poly1305());
}

static struct bignum_st *base, *exponent, *modulus, *result;
static struct bn_mont_ctx_st *montgomery;
static struct bignum_ctx *context;

/* The heart of RSA. It is one long loop, so stepping needs a limit. */
static void play_rsa(void)
{
	ensure(BN_mod_exp_mont_consttime(result, base, exponent, modulus, context, montgomery));
}

static void prepare_rsa(void)
{
	base = BN_new();
	exponent = BN_new();
	modulus = BN_new();
	result = BN_new();
	montgomery = BN_MONT_CTX_new();
	context = BN_CTX_new();

	ensure(BN_set_bit(modulus, 512) && BN_sub_word(modulus, 105));
	ensure(BN_set_bit(base, 500) && BN_sub_word(base, 7));
	/* From this length on it takes the path of real keys, through bn_power5(). */
	ensure(BN_set_bit(exponent, 320) && BN_sub_word(exponent, 3));
	ensure(BN_MONT_CTX_set(montgomery, modulus, context));
	play_rsa();
}

const struct scenario scenarios[] = {
	{ "sha", play_sha, play_sha },
	{ "aes_gcm", play_aes_gcm, play_aes_gcm },
	{ "chacha", play_chacha, play_chacha },
	{ "rsa", play_rsa, prepare_rsa },
	{}
};
