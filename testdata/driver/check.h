// For programs that check themselves.
#pragma once

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define CHECK(condition)                                                                  \
    do {                                                                                  \
        if (!(condition)) {                                                               \
            dprintf(1, "line %d: %s is false (errno %d)\n", __LINE__, #condition, errno); \
            _exit(1);                                                                     \
        }                                                                                 \
    } while (0)

static inline void say(const char *line)
{
    dprintf(1, "%s\n", line);
}

static inline void await_end_of_input(void)
{
    char byte;

    CHECK(read(0, &byte, 1) == 0);
}

// Runs at least `rounds` instructions, and checks what they come to.
static inline void work(long rounds)
{
    volatile long sum = 0;

    for (long i = 0; i < rounds; i++)
        sum += i;
    CHECK(sum == rounds * (rounds - 1) / 2);
}
