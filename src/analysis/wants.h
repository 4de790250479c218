// Sets of XTRACE_WANTS bits.
#pragma once

#include <xtrace/counter.h>

#define WANTS_INSTRUCTIONS XTRACE_WANTS(XTRACE_EVENT_INSTRUCTION)
#define WANTS_BRANCHES XTRACE_WANTS(XTRACE_EVENT_BRANCH)
#define WANTS_THREADS \
    (XTRACE_WANTS(XTRACE_EVENT_THREAD_START) | XTRACE_WANTS(XTRACE_EVENT_THREAD_END))
#define WANTS_SIGNALS \
    (XTRACE_WANTS(XTRACE_EVENT_SIGNAL_ENTER) | XTRACE_WANTS(XTRACE_EVENT_SIGNAL_RETURN))
// Traces and built-in counters are given these kinds whether or not they have asked for them.
#define WANTS_FIRST_KINDS (WANTS_BRANCHES - 1)
#define WANTS_ANY_KIND (XTRACE_WANTS(XTRACE_EVENT_REGISTER + 1) - 1)
#define WANTS_READS_AND_WRITES (XTRACE_WANTS(XTRACE_EVENT_READ) | XTRACE_WANTS(XTRACE_EVENT_WRITE))
#define WANTS_ACCESSES (WANTS_READS_AND_WRITES | XTRACE_WANTS(XTRACE_EVENT_PREFETCH))
#define WANTS_VALUE_KINDS (XTRACE_WANTS(XTRACE_EVENT_DATA) | XTRACE_WANTS(XTRACE_EVENT_REGISTER))
#define WANTS_SYNCS (XTRACE_WANTS(XTRACE_EVENT_SYNC_ENTER) | XTRACE_WANTS(XTRACE_EVENT_SYNC_EXIT))

// Whether branches are the only events that ordinary instructions give.
static inline bool wants_only_branches(uint32_t wants)
{
    return (wants & (WANTS_INSTRUCTIONS | WANTS_ACCESSES | WANTS_BRANCHES)) == WANTS_BRANCHES;
}

// The set that satisfies two consumers. It keeps XTRACE_WANTS_NEW_LINES, which leaves accesses out,
// only if all that want accesses have that bit and want the same kinds.
static inline uint32_t wants_join(uint32_t a, uint32_t b)
{
    // The events of values are made from those of instructions and accesses.
    a |= a & WANTS_VALUE_KINDS ? XTRACE_WANTS_VALUES : 0;
    b |= b & WANTS_VALUE_KINDS ? XTRACE_WANTS_VALUES : 0;

    uint32_t concerned = WANTS_ACCESSES | XTRACE_WANTS_NEW_LINES;
    bool differ = a & WANTS_ACCESSES && b & WANTS_ACCESSES && (a ^ b) & concerned;

    a &= a & WANTS_ACCESSES ? ~0U : ~XTRACE_WANTS_NEW_LINES;
    b &= b & WANTS_ACCESSES ? ~0U : ~XTRACE_WANTS_NEW_LINES;
    return (a | b) & (differ ? ~XTRACE_WANTS_NEW_LINES : ~0U);
}
