// Gives a secret of 32 characters to libsodium's constant-time routines, and to one of libc's.
// build: gcc -O1 -g -fno-builtin -Wl,-z,now
#include <sodium.h>
#include <string.h>

static unsigned char secret[32], result[64];
static const unsigned char guess[32] = "abcdefghijklmnopqrstuvwxyz012345";

__attribute__((noinline)) int careful(void)
{
    static const unsigned char base[32] = {9}, nonce[8];

    crypto_stream_chacha20(result, sizeof result, nonce, secret);
    return crypto_scalarmult_curve25519(result, secret, base) + sodium_memcmp(secret, guess, 32);
}

__attribute__((noinline)) int careless(void)
{
    return memcmp(secret, guess, 32) > 0;
}

int main(int argc, char **argv)
{
    if (argc != 2 || strlen(argv[1]) != sizeof secret || sodium_init() < 0)
        return 2;
    memcpy(secret, argv[1], sizeof secret);
    result[0] = careful() + careless();
    return 0;
}
