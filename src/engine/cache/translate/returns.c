#include "engine/cache/translate/returns.h"
#include "engine/cache/translate/lookup.h"

static void emit_stack_state(struct emitter *emitter, enum stack_state state)
{
    emitter->state.stack = state;
    zone_add_state(emitter->out, emitter->state);
}

void returns_emit_arrival(struct emitter *emitter)
{
    emitter->state = (struct state_entry){.kind = STATE_LOOKING_UP, .spilled = LOOKUP_REGISTERS};
    emit_stack_state(emitter, STACK_RETURNING);
    x86_move(emitter->out, RSP, RCX, sizeof(uint64_t));
    emit_stack_state(emitter, STACK_EXACT);
}

static void write_return_stub(struct translator *translator, struct zone *out,
                              struct exit *return_stub)
{
    struct emitter emitter = {.translator = translator, .out = out};

    returns_emit_arrival(&emitter);

    uint32_t other = emit_skip_unless_target(&emitter, return_stub->target);
    emit_state_at(&emitter, STATE_LEFT, return_stub);
    emit_restore(&emitter, ~return_stub->spilled);
    return_stub->site = x86_jump(out, X86_ALWAYS, return_stub->unlinked);

    x86_land(out, other);
    emitter.state.spilled = LOOKUP_REGISTERS;
    emit_state(&emitter, STATE_LOOKING_UP);
    x86_jump(out, X86_ALWAYS, translator->routines.lookup);
}

void returns_emit_call(struct emitter *emitter, struct exit *return_stub, enum general scratch)
{
    struct zone *out = emitter->out;

    x86_address_of(out, scratch, 0);

    uint32_t address_site = out->at - sizeof(uint32_t);
    x86_store(out,
              SLOT(return_stubs) + sizeof(uint64_t) * (return_stub->target % CONTEXT_RETURN_STUBS),
              scratch);
    x86_set(out, scratch, return_stub->target);

    uint32_t call_site = x86_call(out);
    x86_redirect(out->arena, address_site, out->at);
    write_return_stub(emitter->translator, out, return_stub);
    x86_redirect(out->arena, call_site, out->at);
    emitter->state.stack = scratch == R11 ? STACK_CALLED : STACK_CALLED_INDIRECT;
}

void returns_finish_call(struct emitter *emitter, enum general scratch)
{
    x86_store_at(emitter->out, x86_at(RSP, 0), scratch);
    emit_stack_state(emitter, STACK_EXACT);
}

// Finds the inlined calls that have not returned as the exit is taken, outermost first.
static unsigned find_open_calls(const struct exit *exit, const struct code **calls)
{
    unsigned count = 0;

    for (unsigned i = 0; exit->from->origin && exit->kind != EXIT_RETURN_STUB && i < exit->done;
         i++) {
        const struct fragment_instr *instr = &exit->from->instrs[i];

        if (instr->inlined && code_shape(instr->code)->kind != SHAPE_RETURN)
            calls[count++] = instr->code;
        else if (instr->inlined && count)
            count--;
    }
    return count;
}

uint32_t returns_plan_late_calls(const struct exit *exit)
{
    enum { MOST_BYTES_PER_CALL = 80 };
    const struct code *calls[FRAGMENT_MOST_INSTRS];

    return find_open_calls(exit, calls) * MOST_BYTES_PER_CALL;
}

// The table serves as the stack, so each call puts its return stub there itself.
void returns_emit_late_calls(struct emitter *emitter, const struct exit *exit)
{
    struct zone *out = emitter->out;
    const struct code *calls[FRAGMENT_MOST_INSTRS];
    unsigned count = find_open_calls(exit, calls);

    if (!count)
        return;
    emitter->mirrored &= ~BIT(RSP);
    emit_spill(emitter, BIT(RSP));
    for (unsigned i = 0; i < count; i++) {
        struct emitter stub = {.translator = emitter->translator, .out = out};

        x86_load(out, RSP,
                 SLOT(return_stub_addresses) +
                     sizeof(uint64_t) * (code_next(calls[i]) % CONTEXT_RETURN_STUBS));
        x86_offset(out, RSP, RSP, sizeof(uint64_t));

        uint32_t site = x86_call(out);
        returns_emit_arrival(&stub);
        lookup_emit(&stub);
        x86_redirect(out->arena, site, out->at);
        zone_add_state(out, emitter->state);
    }
    emit_restore(emitter, BIT(RSP));
}

// The table serves as the stack for a moment, so that the program's own is only read.
void returns_emit_return(struct emitter *emitter)
{
    struct zone *out = emitter->out;

    emit_load_by_target(emitter, SLOT(return_stub_addresses), CONTEXT_RETURN_STUBS);
    x86_exchange(out, RCX, RSP);
    emit_stack_state(emitter, STACK_RETURNING);
    x86_return(out);
}

void returns_reset(const struct translator *translator, struct context_memory *context,
                   uint64_t address)
{
    for (size_t i = 0; i < CONTEXT_RETURN_STUBS; i++) {
        context->return_stubs[i] = translator->arena.address + translator->routines.return_stub;
        context->return_stub_addresses[i] = address + SLOT(return_stubs) + sizeof(uint64_t) * i;
    }
}
