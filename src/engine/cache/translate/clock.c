// The clock: an exit that writes no path record adds its instructions to a word of the context.
// Path records carry that word, so a sink knows how many instructions lay between two of them.
// In a gap between windows it is all that the code keeps: see runtime/gaps.h.
#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/record_paths.h"

// Every loop has an exit that leads back, so few instructions run between two looks: 96 for each
// address of a block at most.
static bool looks_at_clock(const struct translator *translator, const struct exit *exit)
{
    enum { BLOCK_SHIFT = 9 };
    uint64_t start = exit->from->key;

    return translator->coasts && (exit->kind == EXIT_INDIRECT || exit->target <= start ||
                                  exit->target >> BLOCK_SHIFT != start >> BLOCK_SHIFT);
}

static uint32_t plan_tick(struct translator *translator, struct exit *exit)
{
    enum { TICK_BYTES = 48, LOOK_BYTES = 80 };

    if (!(translator->sink->wants_clock || translator->coasts) || !exit->done || exit->path)
        return 0;
    return TICK_BYTES + (looks_at_clock(translator, exit) ? LOOK_BYTES : 0);
}

// An `add` would not do even where the flags are dead, since the carry may still be live there.
static void emit_tick(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    if (looks_at_clock(emitter->translator, exit))
        emit_spill(emitter, LOOKUP_REGISTERS);
    emit_add_through(emitter, SLOT(clock), exit->done, emit_spill_any(emitter, 0, onward.busy));
}

static void ask_if_past_limit(struct emitter *emitter, struct exit *exit)
{
    if (!looks_at_clock(emitter->translator, exit))
        return;
    emit_restore(emitter, ~LOOKUP_REGISTERS);
    x86_load_u8(emitter->out, RCX, SLOT(clock) + sizeof(uint32_t)); // the bit of CLOCK_LIMIT
    record_ask_unless_zero(emitter, exit);
}

const struct instrumentation clock_instrumentation = {
    .plan_exit = plan_tick,
    .at_exit = emit_tick,
    .after_exit = ask_if_past_limit,
};
