// SPDX-License-Identifier: GPL-2.0
/*
 * The assembly of OpenSSL and libgcrypt, whose rules go beyond plain SFrame. A
 * timer's signal interrupts it, and the handler takes a sample, so that glibc
 * can tell what each frame should be at that very instruction.
 */
#include <gcrypt.h>
#include <openssl/bn.h>
#include <openssl/evp.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "lib/selftest.h"

LOADS_OWN_TABLES_FIRST;

#define SAMPLES			300
#define FRAMES_TO_HANDLER	3
#define MIN_PLACES		4
#define MICROSECONDS_BETWEEN	250

static unsigned char data[16384], key[32] = { 1 };
static struct stack truths[SAMPLES];
static atomic_uint nr_samples;
static atomic_bool working;
static sigjmp_buf glibc_crashed;

/* The timer starts anew after each sample, so the work goes on however slow that is. */
static void start_timer(void)
{
	struct itimerval timer = { .it_value.tv_usec = MICROSECONDS_BETWEEN };

	REQUIRE(!setitimer(ITIMER_REAL, &timer, NULL));
}

/* A few functions have wrong CFI, which glibc follows wherever it leads. */
static void abandon_sample(int number)
{
	siglongjmp(glibc_crashed, 1);
}

static void take_sample(int number)
{
	signal(SIGSEGV, abandon_sample);
	if (working && !sigsetjmp(glibc_crashed, true)) {
		sample_here(&truths[nr_samples]);
		nr_samples++;
	}
	signal(SIGSEGV, SIG_DFL);
	if (nr_samples < SAMPLES)
		start_timer();
}

/* Half of a signature by RSA-2048, without the wait for a key. */
static void openssl_power(const char *unused)
{
	BIGNUM *result = BN_new(), *exponent = BN_new(), *modulus = BN_new();
	BN_CTX *context = BN_CTX_new();

	REQUIRE(BN_set_bit(exponent, 1023) && BN_add_word(exponent, 12345));
	REQUIRE(BN_copy(modulus, exponent) && BN_add_word(modulus, 54320));
	REQUIRE(BN_mod_exp_mont_consttime(result, exponent, exponent, modulus, context, NULL));
	BN_CTX_free(context);
	BN_free(result);
	BN_free(exponent);
	BN_free(modulus);
}

static void openssl_cipher(const char *name)
{
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	int size;

	REQUIRE(EVP_EncryptInit(context, EVP_get_cipherbyname(name), key, key));
	REQUIRE(EVP_EncryptUpdate(context, data, &size, data, sizeof(data)));
	EVP_CIPHER_CTX_free(context);
}

static void openssl_digest(const char *name)
{
	REQUIRE(EVP_Q_digest(NULL, name, NULL, data, sizeof(data), data, NULL));
}

static void gcrypt_cipher(const char *name)
{
	int algorithm = gcry_cipher_map_name(name);
	int mode = algorithm == GCRY_CIPHER_CHACHA20 ? GCRY_CIPHER_MODE_POLY1305 :
						       GCRY_CIPHER_MODE_GCM;
	gcry_cipher_hd_t cipher;

	REQUIRE(!gcry_cipher_open(&cipher, algorithm, mode, 0));
	REQUIRE(!gcry_cipher_setkey(cipher, key, gcry_cipher_get_algo_keylen(algorithm)));
	REQUIRE(!gcry_cipher_setiv(cipher, key, 12));
	REQUIRE(!gcry_cipher_encrypt(cipher, data, sizeof(data), NULL, 0));
	gcry_cipher_close(cipher);
}

static void gcrypt_digest(const char *name)
{
	int algorithm = gcry_md_map_name(name);

	REQUIRE(algorithm);
	gcry_md_hash_buffer(algorithm, data, data, sizeof(data));
}

static void gcrypt_power(const char *unused)
{
	gcry_mpi_t number = gcry_mpi_set_ui(NULL, 3), modulus = gcry_mpi_set_ui(NULL, 0xfffffffb);
	gcry_mpi_t exponent = gcry_mpi_set_ui(NULL, ~0UL);

	gcry_mpi_set_bit(modulus, 2047);
	gcry_mpi_powm(number, number, exponent, modulus);
	gcry_mpi_release(number);
	gcry_mpi_release(modulus);
	gcry_mpi_release(exponent);
}

/* How many different instructions the signals interrupted. */
static unsigned int count_places(void)
{
	unsigned int i, j, nr = 0;
	__u64 places[SAMPLES];

	for (i = 0; i < SAMPLES; i++) {
		/* The handler returns to the trampoline, and that to the place. */
		places[nr] = truths[i].ips[FRAMES_TO_HANDLER + 1];
		for (j = 0; places[j] != places[nr]; j++)
			;
		nr += j == nr;
	}
	return nr;
}

FIXTURE(crypto) {};

FIXTURE_VARIANT(crypto) {
	void (*work)(const char *algorithm);
	const char *algorithm;
};

#define CASE(name, function, text) \
	FIXTURE_VARIANT_ADD(crypto, name) { .work = function, .algorithm = text }

CASE(openssl_rsa, openssl_power, NULL);
CASE(openssl_aes_gcm, openssl_cipher, "aes-256-gcm");
CASE(openssl_sha256, openssl_digest, "sha256");
CASE(openssl_sha512, openssl_digest, "sha512");
CASE(gcrypt_power, gcrypt_power, NULL);
CASE(gcrypt_aes_gcm, gcrypt_cipher, "aes256");
CASE(gcrypt_camellia, gcrypt_cipher, "camellia256");
CASE(gcrypt_chacha20, gcrypt_cipher, "chacha20");
CASE(gcrypt_sha256, gcrypt_digest, "sha256");
CASE(gcrypt_sha512, gcrypt_digest, "sha512");

FIXTURE_SETUP(crypto)
{
	REQUIRE(gcry_check_version(NULL));
	REQUIRE(signal(SIGALRM, take_sample) != SIG_ERR);
}

FIXTURE_TEARDOWN(crypto) {}

TEST_F(crypto, every_frame)
{
	struct recorder *recorder = recorder_open(marker_event(), THIS_THREAD);
	unsigned int i, compared = 0;
	struct stack callers;

	/* Once without samples, for what the library sets up on first use. */
	variant->work(variant->algorithm);
	start_timer();
	while (nr_samples < SAMPLES) {
		working = true;
		variant->work(variant->algorithm);
		working = false;
		recorder_read(recorder);
	}

	stack_of_callers(&callers);
	ASSERT_EQ(SAMPLES, recorder_read(recorder));
	for (i = 0; i < SAMPLES; i++) {
		/* Unless glibc itself got lost. */
		if (truths[i].ips[truths[i].nr - 1] == callers.ips[callers.nr - 1]) {
			ASSERT_TRUE(stack_ends_with(&truths[i], &callers));
			ASSERT_TRUE(is_whole(recorder->samples.at[i], &truths[i]));
			compared++;
		}
	}
	TH_LOG("%u stacks compared, at %u places", compared, count_places());
	EXPECT_LE(SAMPLES * 9 / 10, compared);
	EXPECT_LE(MIN_PLACES, count_places());
}

TEST_HARNESS_MAIN
