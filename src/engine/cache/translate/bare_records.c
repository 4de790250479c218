// Writes bare records (path/route.h) in place of path records. No value is put aside.
#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/record_paths.h"
#include "path/route.h"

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

    (void)translator;
    return exit->done ? MOST_BYTES : 0;
}

// Of the kinds that are translated, all others are branches or system calls.
static bool falls_through(enum shape_kind kind)
{
    return kind == SHAPE_PLAIN || kind == SHAPE_REPEAT || kind == SHAPE_GATHER ||
           kind == SHAPE_PUSH_FLAGS;
}

// Only the first instruction of each block has to be decoded.
static uint64_t bare_record_of(struct route_table *table, const struct exit *exit)
{
    struct route_draft draft = {0};

    for (unsigned i = 0; i < exit->done; i++) {
        struct code *code = exit->from->instrs[i].code;
        const struct shape *shape = code_shape(code);

        if (!block_goes_on(draft.end, code->insn.address))
            route_begin_block(table, &draft, code_insn(code));
        route_add(&draft, (struct block_end){code->insn.address,
                                             falls_through(shape->kind) ? shape->length : 0});
    }
    return route_intern(table, &draft);
}

static void write_bare_record(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    struct zone *out = emitter->out;

    if (looks_at_ring(exit))
        emit_spill(emitter, LOOKUP_REGISTERS);

    enum general head = emit_spill_any(emitter, 0, onward.busy);
    x86_load(out, head, SLOT(head));
    x86_prefetch(out, x86_at_slot(head, RING_PREFETCH_BYTES));
    x86_store_value_at(out, x86_at_slot(head, 0),
                       (int32_t)bare_record_of(emitter->translator->sink->routes, exit));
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
