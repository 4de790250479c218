#include "engine/cache/translate/counting.h"

#include "engine/cache/translate/fragment_plan.h"
#include "engine/cache/translate/instrumentation.h"

// What it costs to count one run in each way, roughly in instructions.
enum { INLINE_COUNT_COST = 1, INDIRECT_COST = 3, FINAL_COST = 5, SIDE_COST = 10 };

#define UNKNOWN_CHANCE 0.35F // of leaving a first translation at a branch

static float cost_of_ending(const struct fragment *fragment, const struct fragment_plan *plan)
{
    if (plan->ending != EXIT_INDIRECT)
        return plan->flags_dead_at_end ? INLINE_COUNT_COST : FINAL_COST;
    return instr_is_sampled(fragment, &fragment->instrs[fragment->instr_count - 1]) ? 0
                                                                                    : INDIRECT_COST;
}

// Walks the path backwards. Each instruction that kills the flags gets an inline count for the
// later exit that gains most from one, if the gain exceeds the cost.
static void place_inline_counts(struct fragment *fragment, struct fragment_plan *plan)
{
    bool *is_counted_inline = &plan->ending_is_counted_inline;
    float gain = cost_of_ending(fragment, plan); // for each run that comes by here

    for (unsigned i = fragment->instr_count; i--;) {
        struct fragment_instr *instr = &fragment->instrs[i];
        const struct shape *shape = code_shape(instr->code);

        if (shape->kind == SHAPE_CONDITIONAL) {
            float chance = fragment->origin ? (float)instr->exit_chance / CERTAIN : UNKNOWN_CHANCE;

            gain *= 1 - chance;
            if (chance * SIDE_COST > gain) {
                gain = chance * SIDE_COST;
                is_counted_inline = &instr->exit_is_counted_inline;
            }
        } else if (gain > INLINE_COUNT_COST && shape_kills_flags(shape)) {
            instr_instrument(instr, INSTRUMENT_COUNT);
            *is_counted_inline = true;
            gain = 0;
        }
    }
}

static uint32_t plan_counts(struct translator *translator, struct fragment *fragment,
                            struct fragment_plan *plan)
{
    if (translator_tallies(translator))
        place_inline_counts(fragment, plan);
    return 0;
}

static uint32_t add_slot(struct translator *translator, struct fragment *fragment, bool is_hot)
{
    return is_hot ? count_slots_add_hot(&translator->count_slots, fragment)
                  : count_slots_add(&translator->count_slots, fragment);
}

// The instruction is copied right after the `inc`, under the same state: see STATE_COPIED.
static void emit_inline_count(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct fragment_instr *instr = &fragment->instrs[index];

    emitter->inline_count = instr->count_slot =
        add_slot(emitter->translator, fragment, fragment->origin);
    emit_restore(emitter, code_shape(instr->code)->used);
    x86_increment(emitter->out, SLOT_OF_COUNT(instr->count_slot));
    emit_state(emitter, STATE_COPIED);
}

void inline_count_assign(const struct emitter *emitter, struct exit *exit, bool is_counted_inline)
{
    exit->is_counted_inline = is_counted_inline;
    exit->count_slot = is_counted_inline ? emitter->inline_count : NO_COUNT_SLOT;
}

static uint32_t plan_exit_count(struct translator *translator, struct exit *exit)
{
    enum { MOST_BYTES = 48 };
    // A first translation counts its exits even if only for the profile.
    bool is_counted = exit->done && (translator_tallies(translator) || !exit->from->origin);

    if (is_counted && exit->count_slot == NO_COUNT_SLOT) {
        exit->count_slot = add_slot(translator, exit->from, exit_is_hot(exit));
        if (exit_is_sampled(exit))
            add_slot(translator, exit->from, false);
    }
    return exit_counts_itself(exit) ? MOST_BYTES : 0;
}

static void emit_exit_count(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    if (exit_is_sampled(exit))
        x86_store(emitter->out, SLOT_OF_COUNT(exit->count_slot + 1), R11);
    if (onward.flags_dead)
        x86_increment(emitter->out, SLOT_OF_COUNT(exit->count_slot));
    else
        emit_add_through(emitter, SLOT_OF_COUNT(exit->count_slot), 1,
                         emit_spill_any(emitter, 0, onward.busy));
}

const struct instrumentation count_instrumentation = {
    .plan = plan_counts,
    .before_instr = emit_inline_count,
    .plan_exit = plan_exit_count,
    .at_exit = emit_exit_count,
};

struct exit *inline_count_upstream(const struct exit *exit)
{
    const struct fragment *fragment = exit->from;
    int inline_counts = -exit->is_counted_inline;

    for (unsigned i = 0; i < exit->done; i++)
        inline_counts += instr_has(&fragment->instrs[i], INSTRUMENT_COUNT);
    for (struct exit *other = fragment->exits; inline_counts; other++) {
        if (other->is_counted_inline && !--inline_counts)
            return other;
    }
    return NULL;
}

void inline_count_read(const struct fragment *fragment, const uint64_t *count_slots, uint64_t *runs)
{
    memset(runs, 0, fragment->exit_count * sizeof *runs);
    for (unsigned i = 0; i < fragment->exit_count; i++) {
        const struct exit *exit = &fragment->exits[i];
        uint64_t count = exit->count_slot == NO_COUNT_SLOT ? 0 : count_slots[exit->count_slot];
        const struct exit *upstream = count ? inline_count_upstream(exit) : NULL;

        runs[i] += count;
        if (upstream)
            runs[upstream - fragment->exits] -= count;
    }
}
