// What the engines did for a run, and where the tracer's time went: the source of --debug.
#pragma once

#include "engine/code/code.h"
#include "engine/code/decline.h"
#include "util/map.h"

enum debug_topic {
    DEBUG_STATS = 1 << 0,
    DEBUG_STOPS = 1 << 1,
    DEBUG_CODE = 1 << 2,
};

// What the tracer is busy with.
enum phase {
    PHASE_WAITING, // asleep, or polling for requests
    PHASE_STOPS,
    PHASE_TRANSLATING,
    PHASE_COUNTING, // in the sink: filters, counters and traces
    PHASE_COUNT,
};

enum stop_cause {
    CAUSE_STEP,
    CAUSE_CACHE_TRAP, // a request that we were not polling for, or what the cache cannot run
    CAUSE_SYSTEM_CALL,
    CAUSE_SIGNAL,
    CAUSE_PAUSE,
    CAUSE_CLONE,
    CAUSE_EXEC,
    CAUSE_EXIT,
    CAUSE_COUNT,
};

extern const char *const phase_names[PHASE_COUNT], *const stop_cause_names[CAUSE_COUNT];

struct translation_counts {
    uint64_t fragments, instructions, bytes;
};

struct stepped_insn {
    struct xtrace_insn insn; // a copy, since the engines may free the record
    uint64_t steps;
};

// Zeroed but for `topics`, it is ready for use.
struct run_stats {
    unsigned topics; // enum debug_topic
    struct translation_counts translated, promoted;
    uint64_t dropped_instructions; // translated, and then unmapped or changed
    uint64_t caches, reused_caches, flushes, requests;
    uint64_t largest_cache;        // in bytes
    uint64_t steps[DECLINE_COUNT]; // that the cache engine left to the step engine
    uint64_t stops[CAUSE_COUNT];

    // The rest is kept only for DEBUG_STATS.
    struct map stepped[DECLINE_COUNT]; // struct stepped_insn, by address
    uint64_t nanoseconds[PHASE_COUNT];
    enum phase phase;
    uint64_t phase_began;
};

// Charges the time from now on to a phase. Returns the one before, for the caller to switch back.
enum phase stats_switch(struct run_stats *stats, enum phase phase);
// `code` is NULL if the instruction could not be fetched.
void stats_note_step(struct run_stats *stats, enum decline reason, struct code *code);
void stats_finish(struct run_stats *stats);
