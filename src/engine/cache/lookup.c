#include "engine/cache/lookup.h"

// An empty entry is 0, which is where the routine for a failed lookup lies.
static uint32_t *chain_of(const struct cache *cache, uint64_t key)
{
    return (uint32_t *)(cache->arena.bytes + ARENA_LOOKUP_TABLE) + key % LOOKUP_ENTRIES;
}

void lookup_emit(struct emitter *emitter)
{
    struct stream *out = emitter->out;

    emit_state(emitter, MARK_LOOKING_UP);
    X86(out, 0x0f, 0xb7, 0xc8); // movzx ecx, ax
    x86_address_of(out, RAX, 0);
    X86(out, 0x8b, 0x8c, 0x88); // mov ecx, [rax + 4 * rcx + ...]
    x86_u32(out, ARENA_LOOKUP_TABLE);
    x86_sum(out, RCX, RAX, RCX);
    X86(out, 0xff, 0xe1); // jmp rcx
}

void lookup_emit_pad(struct emitter *emitter, struct fragment *fragment)
{
    struct stream *out = emitter->out;

    fragment->pad = out->at;
    fragment->pad_next = *chain_of(emitter->cache, fragment->key);
    emitter->mark.saved = BIT(RAX) | BIT(RCX);
    emit_state(emitter, MARK_LOOKING_UP);
    x86_load(out, RAX, SLOT(target));
    x86_set(out, RCX, -fragment->key);
    x86_sum(out, RCX, RAX, RCX);

    uint32_t found = x86_skip(out, X86_JRCXZ);
    fragment->pad_switch = found - 1;
    x86_jump(out, X86_ALWAYS, fragment->pad_next);
    x86_land(out, found);
    emit_give_back(emitter);
}

void lookup_insert(struct cache *cache, struct fragment *fragment)
{
    __atomic_store_n(chain_of(cache, fragment->key), fragment->pad, __ATOMIC_RELEASE);
}

void lookup_remove(struct cache *cache, const struct fragment *fragment)
{
    uint32_t *chain = chain_of(cache, fragment->key);

    if (!fragment->pad)
        return;
    // With no displacement, its jrcxz goes on down the chain whatever it finds.
    __atomic_store_n(cache->arena.bytes + fragment->pad_switch, 0, __ATOMIC_RELEASE);
    if (*chain == fragment->pad)
        __atomic_store_n(chain, fragment->pad_next, __ATOMIC_RELEASE);
}

void lookup_clear(struct cache *cache)
{
    for (uint64_t key = 0; key < LOOKUP_ENTRIES; key++)
        __atomic_store_n(chain_of(cache, key), 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
