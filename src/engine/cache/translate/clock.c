// The clock: an exit that writes no path record adds its instructions to a word of the context.
// Path records carry that word, so a sink knows how many instructions lay between two of them.
#include "engine/cache/translate/instrumentation.h"

static uint32_t plan_tick(struct translator *translator, struct exit *exit)
{
    enum { MOST_BYTES = 48 };

    return translator->sink->wants_clock && exit->done && !exit->path ? MOST_BYTES : 0;
}

// An `add` would not do even where the flags are dead, since the carry may still be live there.
static void emit_tick(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    emit_add_through(emitter, SLOT(clock), exit->done, emit_spill_any(emitter, 0, onward.busy));
}

const struct instrumentation clock_instrumentation = {
    .plan_exit = plan_tick,
    .at_exit = emit_tick,
};
