// The instrumentation that runs the cache and branch models inline (models/inline_models.h).
//
// The values of a path are put aside as for a path record. Each exit then does all of its path's
// checks and predictions at once, so that the flags are saved only once. A hot exit has code for
// each of them (model_expansion.h). Most others only call a routine with a list of them
// (model_list.h), which takes more instructions, but far fewer bytes.
//
// Unlike other instrumentation, this takes effect bit by bit. Each *effect* is made by one
// instruction, in this order:
//
//   the flags are saved                      1
//   a check is made                          1 for each
//   a string instruction's checks go round   3 more: the loop begins, moves on, and ends
//   a conditional branch is predicted        2 for each: its miss is counted, and it is learnt
//   the history is stored                    1
//   an indirect branch is predicted          2 for each, likewise
//
// For a thread that stops on the way, runtime/model_state.c makes the rest. So what is rare
// and hard to do here simply traps: a long string instruction, or the likes of xsave.
#pragma once

#include "engine/cache/translate/emitter.h"
#include "models/inline_models.h"

enum { EFFECTS_PER_BRANCH = 2, ALL_EFFECTS = UINT16_MAX };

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
    uint32_t list; // its place, or 0. The one entry of `effects` is then for all of them.
    uint16_t effect_count;
    struct effect_places effects[];
};

// How many effects have been made at a place that lies under the code's STATE_MODELLING.
unsigned model_code_effects_made(const struct model_code *code, uint32_t place);
// The most code that an instruction adds to an exit. A path ends before the sum passes the limit,
// since a fragment has to fit in one unit together with the stub of the exit that leads to it.
uint32_t model_code_most_bytes(const struct inline_models *models, const struct xtrace_op *op);
enum { MOST_MODEL_BYTES = 10 << 10 };

void model_code_plan(struct model_work *work, struct inline_models *models,
                     const struct exit *exit);
// How many of the checks from `first` on are those of one string instruction.
unsigned model_work_round_checks(const struct model_work *work, unsigned first);
// The count slot for a branch's mispredictions. `miss` is as in the miss log.
uint32_t model_code_miss_slot(struct translator *translator, uintptr_t miss);

// The rest is for the two forms.

// Spills those registers and restores all others. The exit is in STATE_MODELLING from here on.
struct model_code *model_code_begin(struct emitter *emitter, struct exit *exit, uint16_t spilled,
                                    size_t most_effects);
// The instruction just written, in the exit's own code or aside, has made the next effect.
void model_code_note_effect(const struct emitter *emitter, struct model_code *code);
// Into r11: the address of a byte of a check's range. This may spill and change rax, but leaves the
// flags alone.
void model_code_load_address(struct emitter *emitter, const struct exit *exit,
                             const struct cache_step *range, unsigned byte);

static inline bool range_is_fixed(const struct cache_step *range)
{
    return !range->scale[0] && !range->scale[1] && !range->scale[2];
}

// Then it is quicker to try both ends than to call a routine whenever they lie in different lines.
static inline bool check_often_has_two_lines(const struct cache_check *check)
{
    enum { MOST_NARROW_BYTES = 16 };
    const struct cache_step *range = &check->range;

    if (range_is_fixed(range))
        return (range->offset ^ (range->offset + range->size - 1)) >> range->line_bits;
    return range->size > MOST_NARROW_BYTES;
}
