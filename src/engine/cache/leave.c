#include "engine/cache/leave.h"

#include "engine/cache/lookup.h"
#include "engine/cache/record.h"
#include "engine/cache/returns.h"

enum { COUNT_MOST_BYTES = 320 };

uint32_t leave_prepare(struct cache *cache, struct exit *exit)
{
    if (exit->kind == EXIT_LANDING)
        return COUNT_MOST_BYTES;
    if (exit->from->route && !exit->route)
        exit->route = record_route(cache, exit->from, exit->done, exit->taken, false);
    if (exit->counter == NO_COUNTER && exit->done && cache_counts(cache, exit->from)) {
        exit->counter = exit_is_hot(exit) ? counters_add_hot(&cache->counters, exit->from)
                                          : counters_add(&cache->counters, exit->from);
        if (exit_is_sampled(exit))
            counters_add(&cache->counters, exit->from);
    }
    return COUNT_MOST_BYTES + record_most_bytes(exit->route);
}

// `scratch` is borrowed, as rcx is.
static void record(struct emitter *emitter, const struct exit *exit, enum general scratch)
{
    record_passage(emitter, exit->route, scratch);
    emit_state(emitter, MARK_RECORDED);
}

// Every request turns a full ring, so this asks for the target as if its lookup had failed.
static void ask_if_ring_is_full(struct emitter *emitter, const struct exit *exit)
{
    struct zone *out = emitter->out;

    emit_give_back(emitter, ~LOOKUP_REGISTERS);
    record_test_ring(out);

    uint32_t has_room = x86_skip(out, X86_JRCXZ);
    if (exit->kind != EXIT_INDIRECT)
        x86_set(out, R11, exit->target);
    x86_jump(out, X86_ALWAYS, emitter->cache->routines.lookup_failed);
    x86_land(out, has_room);
}

void leave_emit(struct emitter *emitter, struct exit *exit, bool flags_dead, uint16_t busy)
{
    leave_prepare(emitter->cache, exit);
    if (exit->route) {
        emit_borrow(emitter, LOOKUP_REGISTERS);
        record(emitter, exit, R11);
    }
    if (exit_counts_itself(exit) && flags_dead)
        x86_increment(emitter->out, COUNTER_SLOT(exit->counter));
    else if (exit_counts_itself(exit))
        emit_count_through(emitter, exit->counter, emit_borrow_any(emitter, 0, busy));
    emit_state(emitter, MARK_LEFT);
    if (exit->route)
        ask_if_ring_is_full(emitter, exit);
}

void leave_emit_indirect(struct emitter *emitter, struct exit *exit)
{
    emit_state_at(emitter, MARK_LEAVING, exit);
    leave_prepare(emitter->cache, exit);
    if (exit->route)
        record(emitter, exit, emit_borrow_any(emitter, LOOKUP_REGISTERS, exit->from->used));
    if (exit_is_sampled(exit))
        x86_store(emitter->out, COUNTER_SLOT(exit->counter + 1), R11);
    if (exit_counts_itself(exit))
        emit_count_through(emitter, exit->counter, RCX);
    emit_state(emitter, MARK_LOOKING_UP);
    if (exit->route)
        ask_if_ring_is_full(emitter, exit);
    if (leg_is_paired_return(&exit->from->legs[exit->done - 1]))
        returns_emit_return(emitter);
    else
        lookup_emit(emitter);
}
