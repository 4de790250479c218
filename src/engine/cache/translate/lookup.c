#include "engine/cache/translate/lookup.h"

enum { LONGEST_CHAIN = 6 };

static uint64_t *chain_of(const struct translator *translator, const struct fragment *fragment)
{
    uint64_t *table = translator->lookup_table, key = fragment->key;

    if (!fragment->lookup_stub_overflows)
        return table + key % LOOKUP_ENTRIES;
    return table + LOOKUP_ENTRIES + (__builtin_bswap32(key) + key) % LOOKUP_ENTRIES;
}

static uint32_t end_of_chain(const struct translator *translator, const struct fragment *fragment)
{
    return fragment->lookup_stub_overflows ? translator->routines.lookup_failed
                                           : translator->routines.overflow;
}

void lookup_emit_overflow(struct emitter *emitter)
{
    struct zone *out = emitter->out;

    x86_move(out, RCX, R11, sizeof(uint32_t));
    x86_swap_bytes(out, RCX, sizeof(uint32_t));
    x86_sum(out, RCX, RCX, R11);
    x86_move(out, RCX, RCX, sizeof(uint16_t));
    x86_load_at(out, RCX, x86_in_table(CONTEXT_OVERFLOW_SLOT, RCX), sizeof(uint64_t));

    uint32_t empty = x86_skip(out, X86_JRCXZ);
    x86_jump_to_register(out, RCX);
    x86_land(out, empty);
}

void lookup_emit(struct emitter *emitter)
{
    struct zone *out = emitter->out;

    emit_load_by_target(emitter, CONTEXT_TABLE_SLOT, LOOKUP_ENTRIES);

    uint32_t empty = x86_skip(out, X86_JRCXZ);
    x86_jump_to_register(out, RCX);
    x86_land(out, empty);
    x86_jump(out, X86_ALWAYS, emitter->translator->routines.lookup_failed);
}

void lookup_emit_stub(struct emitter *emitter, struct fragment *fragment)
{
    struct zone *out = emitter->out;
    struct translator *translator = emitter->translator;

    fragment->lookup_stub_overflows =
        translator->chain_lengths[fragment->key % LOOKUP_ENTRIES] == LONGEST_CHAIN;

    uint64_t first = *chain_of(translator, fragment);
    fragment->lookup_stub_next =
        first ? first - out->arena->address : end_of_chain(translator, fragment);
    emitter->state.spilled = LOOKUP_REGISTERS;
    emit_state(emitter, STATE_LOOKING_UP);

    uint32_t onward = out->at;
    x86_jump(out, X86_ALWAYS, fragment->lookup_stub_next);
    fragment->lookup_stub = out->at;
    fragment->lookup_stub_switch = emit_skip_unless_target(emitter, fragment->key);
    x86_aim(out, fragment->lookup_stub_switch, onward);
    emit_state_in(emitter, STATE_ARRIVING, fragment, 0);
    emit_restore(emitter, ~fragment->spilled);
}

static void set_first(struct translator *translator, const struct fragment *fragment,
                      uint32_t lookup_stub, int change)
{
    uint64_t address = lookup_stub == end_of_chain(translator, fragment)
                           ? 0
                           : translator->arena.address + lookup_stub;

    __atomic_store_n(chain_of(translator, fragment), address, __ATOMIC_RELEASE);
    if (!fragment->lookup_stub_overflows)
        translator->chain_lengths[fragment->key % LOOKUP_ENTRIES] += change;
}

void lookup_insert(struct translator *translator, struct fragment *fragment)
{
    set_first(translator, fragment, fragment->lookup_stub, 1);
}

void lookup_remove(struct translator *translator, const struct fragment *fragment)
{
    if (!fragment->lookup_stub)
        return;
    // It now goes on down the chain whatever it finds.
    x86_force_skip(&translator->arena, fragment->lookup_stub_switch);
    // A chain that is full stays so, since it is the way to the overflow table.
    if (*chain_of(translator, fragment) == translator->arena.address + fragment->lookup_stub &&
        translator->chain_lengths[fragment->key % LOOKUP_ENTRIES] <
            LONGEST_CHAIN + fragment->lookup_stub_overflows)
        set_first(translator, fragment, fragment->lookup_stub_next, -1);
}

void lookup_clear(struct translator *translator)
{
    uint64_t *entries = translator->lookup_table;

    for (size_t i = 0; i < CONTEXT_TABLE_BYTES / sizeof *entries; i++)
        __atomic_store_n(&entries[i], 0, __ATOMIC_RELAXED);
    memset(translator->chain_lengths, 0, sizeof translator->chain_lengths);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
