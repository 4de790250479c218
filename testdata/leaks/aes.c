// AES-128 with an S-box table, as FIPS 197 describes it. Encrypts that document's example block
// with a key of 32 hex digits, and prints the result.
//
// build: gcc -O1 -g -fno-inline
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static uint8_t sbox[256];

static uint8_t times_two(uint8_t x)
{
    return x << 1 ^ (0x1b & -(x >> 7));
}

// The inverse in GF(2^8), by way of the powers of 3, and then the affine map.
static void make_sbox(void)
{
    uint8_t powers[255] = {1};

    for (int i = 1; i < 255; i++)
        powers[i] = powers[i - 1] ^ times_two(powers[i - 1]);
    sbox[0] = 0x63;
    for (int i = 0; i < 255; i++) {
        unsigned x = powers[(255 - i) % 255];

        x ^= x << 1 ^ x << 2 ^ x << 3 ^ x << 4;
        sbox[powers[i]] = x ^ x >> 8 ^ 0x63;
    }
}

static void next_key(uint8_t key[16], uint8_t constant)
{
    key[0] ^= constant;
    for (int i = 0; i < 4; i++)
        key[i] ^= sbox[key[12 + (i + 1) % 4]]; // the key's lookup
    for (int i = 4; i < 16; i++)
        key[i] ^= key[i - 4];
}

static void substitute(uint8_t state[16])
{
    uint8_t old[16];

    memcpy(old, state, 16);
    for (int i = 0; i < 16; i++)
        state[i] = sbox[old[(i + 4 * (i % 4)) % 16]]; // the state's lookup
}

static void mix(uint8_t column[4])
{
    uint8_t old[4], all = column[0] ^ column[1] ^ column[2] ^ column[3];

    memcpy(old, column, 4);
    for (int i = 0; i < 4; i++)
        column[i] ^= all ^ times_two(old[i] ^ old[(i + 1) % 4]);
}

void encrypt_block(uint8_t state[16], uint8_t key[16])
{
    uint8_t constant = 1;

    for (int round = 0; round <= 10; round++) {
        if (round > 0) {
            substitute(state);
            next_key(key, constant);
            constant = times_two(constant);
        }
        for (int i = 0; round > 0 && round < 10 && i < 16; i += 4)
            mix(state + i);
        for (int i = 0; i < 16; i++)
            state[i] ^= key[i];
    }
}

int main(int argc, char **argv)
{
    uint8_t key[16], state[16];

    for (int i = 0; i < 16; i++) {
        if (argc != 2 || sscanf(argv[1] + 2 * i, "%2hhx", &key[i]) != 1)
            return 2;
        state[i] = 0x11 * i;
    }
    make_sbox();
    encrypt_block(state, key);
    for (int i = 0; i < 16; i++)
        printf("%02x", state[i]);
    return 0;
}
