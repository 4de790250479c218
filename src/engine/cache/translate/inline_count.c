#include "engine/cache/translate/inline_count.h"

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

// From the end, with the exit that has most to gain from the next place that turns up.
void inline_count_place(struct fragment *fragment, struct fragment_plan *plan)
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
            instr->has_inline_count = *is_counted_inline = true;
            gain = 0;
        }
    }
}

void inline_count_emit_instr(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct fragment_instr *instr = &fragment->instrs[index];
    const struct shape *shape = code_shape(instr->code);

    emitter->inline_count = instr->count_slot =
        fragment->origin ? count_slots_add_hot(&emitter->cache->count_slots, fragment)
                         : count_slots_add(&emitter->cache->count_slots, fragment);
    emit_state_in(emitter, STATE_BEFORE, fragment, index);
    emit_before_running(emitter, shape);
    x86_increment(emitter->out, SLOT_OF_COUNT(instr->count_slot));
    emit_state(emitter, STATE_COPIED);
    x86_bytes(emitter->out, instr->code->bytes, shape->length);
    emit_after_running(emitter, shape);
}

struct exit *inline_count_upstream(const struct exit *exit)
{
    const struct fragment *fragment = exit->from;
    int inline_counts = -exit->is_counted_inline;

    for (unsigned i = 0; i < exit->done; i++)
        inline_counts += fragment->instrs[i].has_inline_count;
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
