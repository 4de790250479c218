// Stands in for libFuzzer in the ordinary tests: runs the target on the recordings that are named,
// and on seeded changes to them. It passes if nothing crashes and no sanitizer objects.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "target.h"

enum {
    ROUNDS = 1500,
    ROOM = 1 << 16,
};

static unsigned seed = 1;

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room)
{
    (void)room;
    if (!size)
        return 0;

    size_t at = rand_r(&seed) % size;
    switch (rand_r(&seed) % 8) {
    case 0:
        return at;
    case 1:
    case 2:
        data[at] = rand_r(&seed);
        return size;
    default:
        data[at] ^= 1 << rand_r(&seed) % 4;
        return size;
    }
}

int main(int argc, char **argv)
{
    static uint8_t sample[ROOM], changed[ROOM];

    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        if (!file) {
            perror(argv[i]);
            return EXIT_FAILURE;
        }

        size_t size = fread(sample, 1, sizeof sample, file);
        fclose(file);
        LLVMFuzzerTestOneInput(sample, size);
        for (int round = 0; round < ROUNDS; round++) {
            memcpy(changed, sample, size);
            LLVMFuzzerTestOneInput(changed,
                                   LLVMFuzzerCustomMutator(changed, size, ROOM, rand_r(&seed)));
        }
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
