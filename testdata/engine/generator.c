// Usage: generator rewrite|map|flip COUNT
// Does what JIT compilers do, COUNT times or, for 0, until the end of input. Each function that it
// makes and calls runs ADDS + 2 instructions.
// build: gcc -O1 -static
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "../driver/check.h"

enum { PAGE = 4096, ADDS = 120 };

static unsigned char *reserve(size_t pages)
{
    void *memory = mmap(NULL, pages * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    CHECK(memory != MAP_FAILED);
    return memory;
}

// No two functions have the same constants.
static void write_and_call(unsigned char *code, unsigned number)
{
    unsigned char *at = code;
    unsigned sum = 0;

    CHECK(mprotect(code, PAGE, PROT_READ | PROT_WRITE) == 0);
    *at++ = 0x31, *at++ = 0xc0; // xor eax, eax
    for (unsigned value = number * ADDS; value < (number + 1) * ADDS; sum += value++) {
        *at++ = 0x05; // add eax, value
        memcpy(at, &value, sizeof value);
        at += sizeof value;
    }
    *at = 0xc3;
    CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
    CHECK(((unsigned (*)(void))code)() == sum);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);

    unsigned count = atoi(argv[2]);
    unsigned char *region = reserve(2 * count + 1);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    say("ready");
    for (size_t i = 0; count ? i < count : !poll(&(struct pollfd){.events = POLLIN}, 1, 0); i++) {
        if (!strcmp(argv[1], "map")) // each in a mapping of its own, below the others
            write_and_call(reserve(2), i);
        else // or above them
            write_and_call(region + (strcmp(argv[1], "flip") ? 0 : 2 * i * PAGE), i);
    }
    say("ok");
    return 0;
}
