#include "engine/task/stats.h"

#include "util/alloc.h"
#include "util/clock.h"

const char *const phase_names[PHASE_COUNT] = {
    [PHASE_WAITING] = "waiting",
    [PHASE_STOPS] = "stops",
    [PHASE_TRANSLATING] = "translating",
    [PHASE_COUNTING] = "counting",
};

const char *const stop_cause_names[CAUSE_COUNT] = {
    [CAUSE_STEP] = "step",
    [CAUSE_CACHE_TRAP] = "cache_trap",
    [CAUSE_SYSTEM_CALL] = "system_call",
    [CAUSE_SIGNAL] = "signal",
    [CAUSE_PAUSE] = "pause",
    [CAUSE_CLONE] = "clone",
    [CAUSE_EXEC] = "exec",
    [CAUSE_EXIT] = "exit",
};

enum phase stats_switch(struct run_stats *stats, enum phase phase)
{
    enum phase before = stats->phase;

    if (stats->topics & DEBUG_STATS) {
        uint64_t now = clock_now();

        stats->nanoseconds[before] += stats->phase_began ? now - stats->phase_began : 0;
        stats->phase_began = now;
        stats->phase = phase;
    }
    return before;
}

void stats_note_step(struct run_stats *stats, enum decline reason, struct code *code)
{
    stats->steps[reason]++;
    if (!code || !(stats->topics & DEBUG_STATS))
        return;

    struct stepped_insn *stepped = map_get(&stats->stepped[reason], code->insn.address);
    if (!stepped) {
        stepped = xmemdup(&(struct stepped_insn){*code_insn(code), 0}, sizeof *stepped);
        map_put(&stats->stepped[reason], code->insn.address, stepped);
    }
    stepped->steps++;
}

void stats_finish(struct run_stats *stats)
{
    for (unsigned reason = 0; reason < DECLINE_COUNT; reason++)
        map_finish_and_free(&stats->stepped[reason]);
}
