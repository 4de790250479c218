#include "engine/cache/lookup.h"

static uint64_t *chain_of(const struct cache *cache, uint64_t key)
{
    return (uint64_t *)cache->lanes.table.ours + key % LOOKUP_ENTRIES;
}

void lookup_emit(struct emitter *emitter)
{
    struct zone *out = emitter->out;

    emit_load_by_target(emitter, LANE_TABLE_SLOT, LOOKUP_ENTRIES);

    uint32_t empty = x86_skip(out, X86_JRCXZ);
    X86(out, 0xff, 0xe1); // jmp rcx
    x86_land(out, empty);
    x86_jump(out, X86_ALWAYS, ARENA_LOOKUP_FAILED);
}

void lookup_emit_pad(struct emitter *emitter, struct fragment *fragment)
{
    struct zone *out = emitter->out;
    uint64_t first = *chain_of(emitter->cache, fragment->key);

    fragment->pad_next = first ? first - out->arena->address : ARENA_LOOKUP_FAILED;
    emitter->mark.saved = LOOKUP_REGISTERS;
    emit_state(emitter, MARK_LOOKING_UP);

    uint32_t onward = out->at;
    x86_jump(out, X86_ALWAYS, fragment->pad_next);
    fragment->pad = out->at;
    emit_compare_target(emitter, fragment->key - 1);
    fragment->pad_switch = out->at;
    X86(out, X86_LOOP, onward - (out->at + 2));
    emit_state_in(emitter, MARK_ARRIVING, fragment, 0);
    emit_give_back(emitter, ~fragment->borrowed);
}

static void set_first(struct cache *cache, uint64_t key, uint32_t pad)
{
    __atomic_store_n(chain_of(cache, key),
                     pad == ARENA_LOOKUP_FAILED ? 0 : cache->arena.address + pad, __ATOMIC_RELEASE);
}

void lookup_insert(struct cache *cache, struct fragment *fragment)
{
    set_first(cache, fragment->key, fragment->pad);
}

void lookup_remove(struct cache *cache, const struct fragment *fragment)
{
    if (!fragment->pad)
        return;
    // As a jump, its `loop` goes on down the chain whatever it finds.
    __atomic_store_n(cache->arena.bytes + fragment->pad_switch, X86_JMP_SHORT, __ATOMIC_RELEASE);
    if (*chain_of(cache, fragment->key) == cache->arena.address + fragment->pad)
        set_first(cache, fragment->key, fragment->pad_next);
}

void lookup_clear(struct cache *cache)
{
    for (uint64_t key = 0; key < LOOKUP_ENTRIES; key++)
        __atomic_store_n(chain_of(cache, key), 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
