#include "engine/cache/translate/lookup.h"

enum { LONGEST_CHAIN = 6 };

static uint64_t *chain_of(const struct cache *cache, const struct fragment *fragment)
{
    uint64_t *table = cache->contexts.table.ours, key = fragment->key;

    if (!fragment->lookup_stub_overflows)
        return table + key % LOOKUP_ENTRIES;
    return table + LOOKUP_ENTRIES + (__builtin_bswap32(key) + key) % LOOKUP_ENTRIES;
}

static uint32_t end_of_chain(const struct cache *cache, const struct fragment *fragment)
{
    return fragment->lookup_stub_overflows ? cache->routines.lookup_failed
                                           : cache->routines.overflow;
}

void lookup_emit_overflow(struct emitter *emitter)
{
    struct zone *out = emitter->out;

    X86(out, 0x44, 0x89, 0xd9, 0x0f, 0xc9); // mov ecx, r11d; bswap ecx
    x86_sum(out, RCX, RCX, R11);
    X86(out, 0x0f, 0xb7, 0xc9);             // movzx ecx, cx
    X86(out, 0x65, 0x48, 0x8b, 0x0c, 0xcd); // mov rcx, gs:[8 * rcx + ...]
    x86_u32(out, CONTEXT_OVERFLOW_SLOT);

    uint32_t empty = x86_skip(out, X86_JRCXZ);
    X86(out, 0xff, 0xe1); // jmp rcx
    x86_land(out, empty);
}

void lookup_emit(struct emitter *emitter)
{
    struct zone *out = emitter->out;

    emit_load_by_target(emitter, CONTEXT_TABLE_SLOT, LOOKUP_ENTRIES);

    uint32_t empty = x86_skip(out, X86_JRCXZ);
    X86(out, 0xff, 0xe1); // jmp rcx
    x86_land(out, empty);
    x86_jump(out, X86_ALWAYS, emitter->cache->routines.lookup_failed);
}

void lookup_emit_lookup_stub(struct emitter *emitter, struct fragment *fragment)
{
    struct zone *out = emitter->out;
    struct cache *cache = emitter->cache;

    fragment->lookup_stub_overflows =
        cache->chain_lengths[fragment->key % LOOKUP_ENTRIES] == LONGEST_CHAIN;

    uint64_t first = *chain_of(cache, fragment);
    fragment->lookup_stub_next =
        first ? first - out->arena->address : end_of_chain(cache, fragment);
    emitter->state.spilled = LOOKUP_REGISTERS;
    emit_state(emitter, STATE_LOOKING_UP);

    uint32_t onward = out->at;
    x86_jump(out, X86_ALWAYS, fragment->lookup_stub_next);
    fragment->lookup_stub = out->at;
    emit_compare_target(emitter, fragment->key - 1);
    fragment->lookup_stub_switch = out->at;
    X86(out, X86_LOOP, onward - (out->at + 2));
    emit_state_in(emitter, STATE_ARRIVING, fragment, 0);
    emit_restore(emitter, ~fragment->spilled);
}

static void set_first(struct cache *cache, const struct fragment *fragment, uint32_t lookup_stub,
                      int change)
{
    uint64_t address =
        lookup_stub == end_of_chain(cache, fragment) ? 0 : cache->arena.address + lookup_stub;

    __atomic_store_n(chain_of(cache, fragment), address, __ATOMIC_RELEASE);
    if (!fragment->lookup_stub_overflows)
        cache->chain_lengths[fragment->key % LOOKUP_ENTRIES] += change;
}

void lookup_insert(struct cache *cache, struct fragment *fragment)
{
    set_first(cache, fragment, fragment->lookup_stub, 1);
}

void lookup_remove(struct cache *cache, const struct fragment *fragment)
{
    if (!fragment->lookup_stub)
        return;
    // As a jump, its `loop` goes on down the chain whatever it finds.
    __atomic_store_n(cache->arena.bytes + fragment->lookup_stub_switch, X86_JMP_SHORT,
                     __ATOMIC_RELEASE);
    // A chain that is full stays so, since it is the way to the overflow table.
    if (*chain_of(cache, fragment) == cache->arena.address + fragment->lookup_stub &&
        cache->chain_lengths[fragment->key % LOOKUP_ENTRIES] <
            LONGEST_CHAIN + fragment->lookup_stub_overflows)
        set_first(cache, fragment, fragment->lookup_stub_next, -1);
}

void lookup_clear(struct cache *cache)
{
    uint64_t *entries = cache->contexts.table.ours;

    for (size_t i = 0; i < CONTEXT_TABLE_BYTES / sizeof *entries; i++)
        __atomic_store_n(&entries[i], 0, __ATOMIC_RELAXED);
    memset(cache->chain_lengths, 0, sizeof cache->chain_lengths);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
