// For XTRACE_WANTS_NEW_LINES: remembers the cache lines that one thread has touched lately, so that
// most accesses need no event.
#pragma once

#include <string.h>

#include <xtrace/counter.h>

enum {
    SIEVE_LINE_SHIFT = 6,
    SIEVE_LINES = 1 << 16,
    SIEVE_EPOCH_SHIFT = 52, // above the number of any line that a program can touch
};

// Zeroed, it is ready to be turned to a thread.
struct sieve {
    const struct xtrace_thread *thread;
    uint64_t version; // of its address space
    uint64_t epoch;   // is added to the entries, so that all are forgotten at a stroke
    uint64_t lines[SIEVE_LINES];
};

static inline void sieve_turn_to(struct sieve *sieve, const struct xtrace_thread *thread)
{
    uint64_t version = xtrace_space(thread).version;

    if (thread == sieve->thread && version == sieve->version)
        return;
    sieve->thread = thread;
    sieve->version = version;
    if (__builtin_add_overflow(sieve->epoch, UINT64_C(1) << SIEVE_EPOCH_SHIFT, &sieve->epoch)) {
        memset(sieve->lines, 0, sizeof sieve->lines);
        sieve->epoch = UINT64_C(1) << SIEVE_EPOCH_SHIFT;
    }
}

// An access that spans two lines always passes.
static inline bool sieve_passes(struct sieve *sieve, uint64_t address, uint32_t size)
{
    uint64_t first = address >> SIEVE_LINE_SHIFT, last = (address + size - 1) >> SIEVE_LINE_SHIFT;
    uint64_t *entry = &sieve->lines[first % SIEVE_LINES];

    if (__builtin_expect(*entry == last + sieve->epoch, true))
        return false;
    *entry = first + sieve->epoch;
    return true;
}
