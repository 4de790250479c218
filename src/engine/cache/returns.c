#include "engine/cache/returns.h"

static void emit_stack_state(struct emitter *emitter, enum stack_state state)
{
    emitter->mark.stack = state;
    zone_mark(emitter->out, emitter->mark);
}

void returns_emit_arrival(struct emitter *emitter)
{
    emitter->mark = (struct mark){.kind = MARK_LOOKING_UP, .saved = LOOKUP_REGISTERS};
    emit_stack_state(emitter, STACK_RETURNING);
    X86(emitter->out, 0x48, 0x89, 0xcc); // mov rsp, rcx
    emit_stack_state(emitter, STACK_EXACT);
}

static void write_landing(struct cache *cache, struct zone *out, struct exit *landing)
{
    struct emitter emitter = {.cache = cache, .out = out};

    returns_emit_arrival(&emitter);
    emit_compare_target(&emitter, landing->target - 1);

    uint32_t other = x86_skip(out, X86_LOOP);
    emit_state_at(&emitter, MARK_LEFT, landing);
    emit_give_back(&emitter, ~landing->borrowed);
    landing->site = x86_jump(out, X86_ALWAYS, landing->unlinked);

    x86_land(out, other);
    emitter.mark.saved = LOOKUP_REGISTERS;
    emit_state(&emitter, MARK_LOOKING_UP);
    x86_jump(out, X86_ALWAYS, cache->routines.lookup);
}

void returns_emit_call(struct emitter *emitter, struct exit *landing, enum general scratch)
{
    struct zone *out = emitter->out;

    x86_address_of(out, scratch, 0);

    uint32_t address_site = out->at - sizeof(uint32_t);
    x86_store(out, SLOT(landings) + sizeof(uint64_t) * (landing->target % LANE_LANDINGS), scratch);
    x86_set(out, scratch, landing->target);

    uint32_t call_site = x86_call(out);
    x86_redirect(out->arena, address_site, out->at);
    write_landing(emitter->cache, out, landing);
    x86_redirect(out->arena, call_site, out->at);
    emitter->mark.stack = scratch == R11 ? STACK_CALLED : STACK_CALLED_INDIRECT;
}

void returns_finish_call(struct emitter *emitter, enum general scratch)
{
    // mov [rsp], scratch
    X86(emitter->out, 0x48 | (scratch >> 3) << 2, 0x89, 0x04 | (scratch & 7) << 3, 0x24);
    emit_stack_state(emitter, STACK_EXACT);
}

// The table serves as the stack for a moment, so that the program's own is only read.
void returns_emit_return(struct emitter *emitter)
{
    struct zone *out = emitter->out;

    emit_load_by_target(emitter, SLOT(landing_addresses), LANE_LANDINGS);
    X86(out, 0x48, 0x87, 0xcc); // xchg rsp, rcx
    emit_stack_state(emitter, STACK_RETURNING);
    X86(out, 0xc3); // ret
}

void returns_reset(struct lane *lane)
{
    for (size_t i = 0; i < LANE_LANDINGS; i++) {
        lane->memory->landings[i] = lane->cache->arena.address + lane->cache->routines.landing;
        lane->memory->landing_addresses[i] = lane->address + SLOT(landings) + sizeof(uint64_t) * i;
    }
}
