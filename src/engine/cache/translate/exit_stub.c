#include "engine/cache/translate/exit_stub.h"

#include "engine/cache/translate/lookup.h"
#include "engine/cache/translate/recording_code.h"
#include "engine/cache/translate/returns.h"

enum { COUNT_MOST_BYTES = 320 };

uint32_t exit_stub_prepare(struct cache *cache, struct exit *exit)
{
    if (exit->kind == EXIT_RETURN_STUB)
        return COUNT_MOST_BYTES;
    if (exit->from->path && !exit->path)
        exit->path = recorded_path(cache, exit->from, exit->done, exit->taken, false);
    if (exit->count_slot == NO_COUNT_SLOT && exit->done && cache_counts(cache, exit->from)) {
        exit->count_slot = exit_is_hot(exit) ? count_slots_add_hot(&cache->count_slots, exit->from)
                                             : count_slots_add(&cache->count_slots, exit->from);
        if (exit_is_sampled(exit))
            count_slots_add(&cache->count_slots, exit->from);
    }
    return COUNT_MOST_BYTES + record_most_bytes(exit->path);
}

// `scratch` is spilled, as rcx is.
static void record(struct emitter *emitter, const struct exit *exit, enum general scratch)
{
    record_into_ring(emitter, exit->path, scratch);
    emit_state(emitter, STATE_RECORDED);
}

// Every request turns a full ring, so this asks for the target as if its lookup had failed.
static void ask_if_ring_is_full(struct emitter *emitter, const struct exit *exit)
{
    struct zone *out = emitter->out;

    emit_restore(emitter, ~LOOKUP_REGISTERS);
    record_test_ring(out);

    uint32_t has_room = x86_skip(out, X86_JRCXZ);
    if (exit->kind != EXIT_INDIRECT)
        x86_set(out, R11, exit->target);
    x86_jump(out, X86_ALWAYS, emitter->cache->routines.lookup_failed);
    x86_land(out, has_room);
}

void exit_stub_emit(struct emitter *emitter, struct exit *exit, bool flags_dead, uint16_t busy)
{
    exit_stub_prepare(emitter->cache, exit);
    if (exit->path) {
        emit_spill(emitter, LOOKUP_REGISTERS);
        record(emitter, exit, R11);
    }
    if (exit_counts_itself(exit) && flags_dead)
        x86_increment(emitter->out, SLOT_OF_COUNT(exit->count_slot));
    else if (exit_counts_itself(exit))
        emit_count_through(emitter, exit->count_slot, emit_spill_any(emitter, 0, busy));
    emit_state(emitter, STATE_LEFT);
    if (exit->path)
        ask_if_ring_is_full(emitter, exit);
}

void exit_stub_emit_indirect(struct emitter *emitter, struct exit *exit)
{
    emit_state_at(emitter, STATE_LEAVING, exit);
    exit_stub_prepare(emitter->cache, exit);
    if (exit->path)
        record(emitter, exit, emit_spill_any(emitter, LOOKUP_REGISTERS, exit->from->used));
    if (exit_is_sampled(exit))
        x86_store(emitter->out, SLOT_OF_COUNT(exit->count_slot + 1), R11);
    if (exit_counts_itself(exit))
        emit_count_through(emitter, exit->count_slot, RCX);
    emit_state(emitter, STATE_LOOKING_UP);
    if (exit->path)
        ask_if_ring_is_full(emitter, exit);
    if (instr_is_paired_return(&exit->from->instrs[exit->done - 1]))
        returns_emit_return(emitter);
    else
        lookup_emit(emitter);
}
