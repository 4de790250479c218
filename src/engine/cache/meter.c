#include "engine/cache/meter.h"

// What it costs to count one run in each way, roughly in instructions.
enum { METER_COST = 1, INDIRECT_COST = 3, FINAL_COST = 5, SIDE_COST = 10 };

#define UNKNOWN_CHANCE 0.35F // of leaving a first translation at a branch

static float cost_of_ending(const struct fragment *fragment, const struct plan *plan)
{
    if (plan->ending != EXIT_INDIRECT)
        return plan->flags_dead_at_end ? METER_COST : FINAL_COST;
    return leg_is_sampled(fragment, &fragment->legs[fragment->leg_count - 1]) ? 0 : INDIRECT_COST;
}

// From the end, with the exit that has most to gain from the next place that turns up.
void meter_place(struct fragment *fragment, struct plan *plan)
{
    bool *is_metered = &plan->ending_is_metered;
    float gain = cost_of_ending(fragment, plan); // for each run that comes by here

    for (unsigned i = fragment->leg_count; i--;) {
        struct leg *leg = &fragment->legs[i];
        const struct shape *shape = code_shape(leg->code);

        if (shape->kind == SHAPE_CONDITIONAL) {
            float chance = fragment->origin ? (float)leg->exit_chance / CERTAIN : UNKNOWN_CHANCE;

            gain *= 1 - chance;
            if (chance * SIDE_COST > gain) {
                gain = chance * SIDE_COST;
                is_metered = &leg->exit_is_metered;
            }
        } else if (gain > METER_COST && shape_kills_flags(shape)) {
            leg->has_meter = *is_metered = true;
            gain = 0;
        }
    }
}

void meter_emit_leg(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct leg *leg = &fragment->legs[index];
    const struct shape *shape = code_shape(leg->code);

    emitter->meter = leg->counter = fragment->origin
                                        ? counters_add_hot(&emitter->cache->counters, fragment)
                                        : counters_add(&emitter->cache->counters, fragment);
    emit_state_in(emitter, MARK_BEFORE, fragment, index);
    emit_before_running(emitter, shape);
    x86_increment(emitter->out, COUNTER_SLOT(leg->counter));
    emit_state(emitter, MARK_COPIED);
    x86_bytes(emitter->out, leg->code->bytes, shape->length);
    emit_after_running(emitter, shape);
}

struct exit *meter_upstream(const struct exit *exit)
{
    const struct fragment *fragment = exit->from;
    int meters = -exit->is_metered;

    for (unsigned i = 0; i < exit->done; i++)
        meters += fragment->legs[i].has_meter;
    for (struct exit *other = fragment->exits; meters; other++) {
        if (other->is_metered && !--meters)
            return other;
    }
    return NULL;
}

void meter_read(const struct fragment *fragment, const uint64_t *counters, uint64_t *runs)
{
    memset(runs, 0, fragment->exit_count * sizeof *runs);
    for (unsigned i = 0; i < fragment->exit_count; i++) {
        const struct exit *exit = &fragment->exits[i];
        uint64_t count = exit->counter == NO_COUNTER ? 0 : counters[exit->counter];
        const struct exit *upstream = count ? meter_upstream(exit) : NULL;

        runs[i] += count;
        if (upstream)
            runs[upstream - fragment->exits] -= count;
    }
}
