// Stands in for libFuzzer in the ordinary tests: runs a target on the files that are named, and on
// seeded changes to them. It passes if nothing crashes, and no assertion or sanitizer objects.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "target.h"

enum {
    ROUNDS = 1000, // for each file
    CHANGES_IN_A_ROW = 3,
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

        size_t size = fread(sample, 1, sizeof sample, file), length = 0;
        fclose(file);
        LLVMFuzzerTestOneInput(sample, size);
        for (int round = 0; round < ROUNDS; round++) {
            if (round % CHANGES_IN_A_ROW == 0)
                memcpy(changed, sample, length = size);
            length = LLVMFuzzerCustomMutator(changed, length, ROOM, rand_r(&seed));
            LLVMFuzzerTestOneInput(changed, length);
        }
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
