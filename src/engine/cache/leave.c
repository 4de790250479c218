#include "engine/cache/leave.h"

#include "engine/cache/lookup.h"
#include "engine/cache/record.h"

enum {
    COUNT_MOST_BYTES = 160
};

uint32_t leave_prepare(struct cache *cache, struct exit *exit)
{
    if (exit->from->route && !exit->route)
        exit->route = record_route(cache, exit->from, exit->done, exit->taken, false);
    return COUNT_MOST_BYTES + record_most_bytes(exit->route);
}

static bool needs_counter(struct cache *cache, struct exit *exit)
{
    if (exit->counter == NO_COUNTER && exit->done && cache_counts(cache))
        exit->counter = fragment_add_counter(cache, exit->from);
    return exit->counter != NO_COUNTER;
}

// A borrowed register is late by a trip through memory, so exits take turns with the idle ones.
static enum general choose_scratch(uint16_t busy, unsigned turn)
{
    for (unsigned i = 0; i < GENERAL_COUNT; i++) {
        enum general reg = (5 * turn + i) % GENERAL_COUNT;

        if (!((busy | BIT(RSP)) & BIT(reg)))
            return reg;
    }
    return R11;
}

static void count(struct emitter *emitter, struct exit *exit, bool flags_dead, uint16_t busy)
{
    if (flags_dead) {
        x86_increment(emitter->out, COUNTER_SLOT(exit->counter));
        return;
    }

    enum general scratch = choose_scratch(busy, exit->counter);
    emit_borrow(emitter, BIT(scratch));
    emit_count_through(emitter, exit->counter, scratch);
}

static void record(struct emitter *emitter, struct exit *exit)
{
    emit_borrow(emitter, BIT(RAX) | BIT(RCX));
    record_passage(emitter, exit->route);
    emit_state(emitter, MARK_RECORDED);
    if (needs_counter(emitter->cache, exit))
        emit_count_through(emitter, exit->counter, RCX);
}

// Every request turns a full ring, so this asks for the target as if its lookup had failed.
static void ask_if_ring_is_full(struct emitter *emitter, const struct exit *exit)
{
    struct stream *out = emitter->out;

    record_test_ring(out);

    uint32_t has_room = x86_skip(out, X86_JRCXZ);
    if (exit->kind != EXIT_INDIRECT) {
        x86_set(out, RAX, exit->target);
        x86_store(out, SLOT(target), RAX);
    }
    x86_jump(out, X86_ALWAYS, ARENA_ROUTINES);
    x86_land(out, has_room);
}

void leave_emit(struct emitter *emitter, struct exit *exit, bool flags_dead, uint16_t busy)
{
    leave_prepare(emitter->cache, exit);
    if (exit->route)
        record(emitter, exit);
    else if (needs_counter(emitter->cache, exit))
        count(emitter, exit, flags_dead, busy);
    emit_state(emitter, MARK_LEFT);
    if (exit->route)
        ask_if_ring_is_full(emitter, exit);
    emit_give_back(emitter);
}

void leave_emit_indirect(struct emitter *emitter, struct exit *exit)
{
    struct stream *out = emitter->out;

    x86_store(out, SLOT(target), RAX);
    emit_state_at(emitter, MARK_LEAVING, exit);
    leave_prepare(emitter->cache, exit);
    if (exit->route) {
        x86_store(out, VALUE_SLOT(exit->route->legs[exit->done - 1].target), RAX);
        record(emitter, exit);
    } else if (needs_counter(emitter->cache, exit)) {
        emit_count_through(emitter, exit->counter, RCX);
    }
    emit_state(emitter, MARK_LOOKING_UP);
    if (exit->route) {
        ask_if_ring_is_full(emitter, exit);
        x86_load(out, RAX, SLOT(target));
    }
    lookup_emit(emitter);
}
