#include "engine/cache/translate/instrumentation.h"

static const struct instrumentation *const all[INSTRUMENTATIONS] = {
    [INSTRUMENT_GUARD] = &guard_instrumentation,  [INSTRUMENT_BUDGET] = &budget_instrumentation,
    [INSTRUMENT_NAME] = &name_instrumentation,    [INSTRUMENT_RECORD] = &record_instrumentation,
    [INSTRUMENT_MODELS] = &model_instrumentation, [INSTRUMENT_CLOCK] = &clock_instrumentation,
    [INSTRUMENT_COUNT] = &count_instrumentation,
};

// Some share a place, and the sink decides which of them runs.
static const struct instrumentation *hooks_of(const struct translator *translator, unsigned id)
{
    if (id == INSTRUMENT_SPANS && translator->sink->spans)
        return &span_instrumentation;
    if (id == INSTRUMENT_RECORD && translator->sink->routes)
        return &bare_record_instrumentation;
    return id == INSTRUMENT_RECORD && translator->sink->call_sum ? &call_filter_instrumentation
                                                                 : all[id];
}

// Declares `id` as each member of a set in turn.
#define FOR_EACH_ID(id, set)                                                         \
    for (unsigned left_ = (set), (id); left_ && ((id) = __builtin_ctz(left_), true); \
         left_ &= left_ - 1)

void instrument_plan(struct translator *translator, struct fragment *fragment,
                     struct fragment_plan *plan)
{
    for (unsigned id = 0; id < INSTRUMENTATIONS; id++) {
        if (hooks_of(translator, id)->plan)
            plan->extra_bytes += hooks_of(translator, id)->plan(translator, fragment, plan);
    }
}

unsigned instrument_exit_count(const struct fragment_instr *instr)
{
    unsigned count = 0;

    FOR_EACH_ID(id, instr->instrumented)
        count += all[id]->adds_exits;
    return count;
}

void instrument_instr(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct fragment_instr *instr = &fragment->instrs[index];

    FOR_EACH_ID(id, instr->instrumented) {
        // A fragment contains a system call only as its first instruction, and it has been made.
        if (code_shape(instr->code)->kind == SHAPE_SYSCALL)
            emit_state(emitter, STATE_PAST_SYSCALL);
        else
            emit_state_in(emitter, STATE_BEFORE, fragment, index);
        hooks_of(emitter->translator, id)->before_instr(emitter, fragment, index);
    }
}

void instrument_transfer(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    emitter->reserved =
        shape_is_indirect(code_shape(fragment->instrs[index].code)->kind) ? BIT(R11) : 0;
    for (unsigned id = 0; id < INSTRUMENTATIONS; id++) {
        if (hooks_of(emitter->translator, id)->after_transfer)
            hooks_of(emitter->translator, id)->after_transfer(emitter, fragment, index);
    }
    emitter->reserved = 0;
}

uint32_t instrument_plan_exit(struct translator *translator, struct exit *exit)
{
    uint32_t total = 0;

    for (unsigned id = 0; id < INSTRUMENTATIONS && exit->kind != EXIT_RETURN_STUB; id++) {
        uint32_t bytes = hooks_of(translator, id)->plan_exit
                             ? hooks_of(translator, id)->plan_exit(translator, exit)
                             : 0;

        exit->instrumented |= bytes ? 1U << id : 0;
        total += bytes;
    }
    return total;
}

void instrument_exit(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    bool is_indirect = exit->kind == EXIT_INDIRECT;

    instrument_plan_exit(emitter->translator, exit);
    emitter->reserved = is_indirect ? BIT(R11) : 0;
    FOR_EACH_ID(id, exit->instrumented) {
        hooks_of(emitter->translator, id)->at_exit(emitter, exit, onward);
        emitter->state.committed |= 1U << id;
        emit_state(emitter, STATE_LEAVING);
    }
    emit_state(emitter, is_indirect ? STATE_LOOKING_UP : STATE_LEFT);
    FOR_EACH_ID(id, exit->instrumented) {
        if (hooks_of(emitter->translator, id)->after_exit)
            hooks_of(emitter->translator, id)->after_exit(emitter, exit);
    }
    emitter->reserved = 0;
}
