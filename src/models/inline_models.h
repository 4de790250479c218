// What a sink offers the cache engine, so that translated code can run the models itself.
//
// The sink then gets tallies as usual, and path records only of what is stepped or cut short. For
// all the rest, translated code works the front of the thread's core in place (core_model.h), and
// reports what misses there (check_table.h). A thread's reports and path records come in their true
// order.
#pragma once

#include "models/check_table.h"
#include "models/simulator.h"

// Translated code has room for first levels of so many lines together, and searches so many ways.
enum { MOST_INLINE_LINES = 4096, MOST_INLINE_WAYS = 16 };

// The callbacks get the sink's `user`.
struct inline_models {
    const struct model_settings *settings;
    struct check_table checks;
    const struct xtrace_thread *counted; // whose misses the check table's counts are
    // The simulator, turned to this thread until the sink is next called.
    struct simulator *(*simulator_for)(void *user, const struct xtrace_thread *thread);
    // `miss` is as in the miss log.
    void (*take_misses)(void *user, const struct xtrace_thread *thread, uintptr_t miss,
                        uint64_t count);
};

bool models_can_run_inline(const struct model_settings *settings);
