// Writes bare records (path/bare_record.h) in place of path records. No value is put aside.
#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/record_paths.h"

// Every loop has an exit that leads back. So between two looks at the ring, there is one exit at
// most for each address of a block, and those few records fit in the room past its end.
static bool looks_at_ring(const struct exit *exit)
{
    enum { BLOCK_SHIFT = 12 };
    uint64_t start = exit->from->key;

    return exit->kind == EXIT_INDIRECT || exit->target <= start ||
           exit->target >> BLOCK_SHIFT != start >> BLOCK_SHIFT;
}

static uint32_t plan_bare_record(struct translator *translator, struct exit *exit)
{
    enum { MOST_BYTES = 176 };

    if (!exit->path)
        exit->path = recorded_path(translator, exit->from, exit->done, exit->taken, false);
    return exit->path ? MOST_BYTES : 0;
}

static void write_bare_record(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    struct zone *out = emitter->out;

    if (looks_at_ring(exit))
        emit_spill(emitter, LOOKUP_REGISTERS);

    enum general head = emit_spill_any(emitter, 0, onward.busy);
    x86_load(out, head, SLOT(head));
    x86_prefetch(out, x86_at_slot(head, RING_PREFETCH_BYTES));
    x86_store_value_at(out, x86_at_slot(head, 0), ~(int32_t)exit->path->number);
    x86_offset(out, head, head, sizeof(uint64_t));
    x86_store(out, SLOT(head), head);
}

static void look_at_ring(struct emitter *emitter, struct exit *exit)
{
    if (looks_at_ring(exit))
        record_ask_if_ring_is_full(emitter, exit);
}

const struct instrumentation bare_record_instrumentation = {
    .plan_exit = plan_bare_record,
    .at_exit = write_bare_record,
    .after_exit = look_at_ring,
};
