// The instrumentation that runs the cache and branch models inline (models/inline_models.h).
//
// The values of a path are put aside as for a path record. Each exit then does all of its path's
// checks and predictions at once, so that the flags are saved only once. Meanwhile rsp points into
// the context: that makes for short addresses, and lets a check call a shared routine. In a first
// translation every check does; in a hot path, only one that is no plain hit.
//
// Unlike other instrumentation, this takes effect bit by bit. Each *effect* is made by one
// instruction, in this order:
//
//   the flags are saved                      1
//   a check is made                          1 for each
//   a string instruction's checks go round   3 more: the loop begins, moves on, and ends
//   a conditional branch is predicted        2 for each: its miss is counted, and it is learnt
//   the history is stored                    1, if there are such branches
//   an indirect branch is predicted          2 for each, likewise
//
// For a thread that stops on the way, runtime/model_state.c makes the rest. So what is rare
// and hard to do here simply traps: a long string instruction, or the likes of xsave.
#pragma once

#include "engine/cache/translate/emitter.h"
#include "models/inline_models.h"

enum { EFFECTS_PER_BRANCH = 2 };

// The first places at which an effect has been made: in the exit's own code, and in what lies aside
// for checks that are no plain hits and for counters that change. Both count from where that code
// starts.
struct effect_places {
    uint16_t in_line, aside;
};

// What one copy of an exit's code has for the models.
struct model_code {
    struct exit *exit;
    uint32_t start, aside_start;
    uint16_t effect_count;
    struct effect_places effects[];
};

// How many effects have been made at a place that lies under the code's STATE_MODELLING.
unsigned model_code_effects_made(const struct model_code *code, uint32_t place);

// How many of the checks from `first` on are those of one string instruction.
unsigned model_work_round_checks(const struct model_work *work, unsigned first);

// The count slot for a branch's mispredictions. `miss` is as in the miss log.
uint32_t model_code_miss_slot(struct translator *translator, uintptr_t miss);
