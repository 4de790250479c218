// Takes the cache and branch models through what a thread has run, and logs their misses.
#pragma once

#include "models/core_model.h"
#include "models/miss_log.h"
#include "models/model_steps.h"

struct simulator {
    const struct model_settings *settings;
    struct core_model *core; // of the thread in hand
    struct miss_log *log;
    // Is called when the log is nearly full, and must empty it.
    void (*make_room)(void *user);
    void *user;
};

// `counted` says whether misses are logged. Either way, the models learn.

// For steps without a string instruction, a gather or a scatter.
void simulator_run(struct simulator *simulator, const struct model_steps *steps,
                   const uint64_t *record, bool counted);

// Some of what a string instruction, a gather or a scatter did in one path record.
struct work_span {
    const struct path_instr *instr;
    uint64_t first, end; // the rounds; `first` is 0 for a gather or scatter
    bool unfinished;     // as in struct path
};

void simulator_run_work(struct simulator *simulator, const struct model_steps *steps,
                        const uint64_t *record, const struct work_span *span, bool counted);
