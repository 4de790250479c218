#include "engine/cache/translate/fragment_code.h"

#include "engine/cache/translate/budget.h"
#include "engine/cache/translate/counting.h"
#include "engine/cache/translate/exit_stub.h"
#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/lease.h"
#include "engine/cache/translate/record_values.h"
#include "engine/cache/translate/relocate.h"
#include "engine/cache/translate/returns.h"
#include "engine/cache/translate/variable_work.h"

// The most code for one instruction, with its share of an exit.
enum { INSTR_MOST_BYTES = 128 + INSTRUMENTED_BYTES };

// Adds the exit for the direction of a conditional branch that the path does not take.
static struct exit *add_side_exit(struct emitter *emitter, struct fragment *fragment,
                                  unsigned index)
{
    const struct fragment_instr *instr = &fragment->instrs[index];
    struct exit *exit = exit_add(fragment, EXIT_SIDE, index + 1);

    inline_count_assign(emitter, exit, instr->exit_is_counted_inline);
    exit->taken = !instr->taken;
    exit->target = exit->taken ? code_target(instr->code) : code_next(instr->code);
    exit_write_unlinked(emitter->translator, exit, emitter->state.spilled);
    return exit;
}

static void emit_conditional(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct fragment_instr *instr = &fragment->instrs[index];
    struct exit *exit = add_side_exit(emitter, fragment, index);
    exit->site = x86_jump(emitter->out, x86_condition(instr->code, exit->taken), exit->unlinked);
}

// `loop` and `jrcxz` reach only 127 bytes, so they jump to a jump.
static void emit_loop(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct zone *out = emitter->out;
    const struct shape *shape = code_shape(fragment->instrs[index].code);
    struct exit *exit = add_side_exit(emitter, fragment, index);

    uint32_t taken = x86_copy_as_skip(out, fragment->instrs[index].code);
    emit_after_running(emitter, shape);
    emit_state_in(emitter, STATE_BEFORE, fragment, index + 1);
    uint32_t not_taken = x86_skip(out, X86_JMP_SHORT);
    x86_land(out, taken);
    emit_state_at(emitter, STATE_LEAVING, exit);
    exit->site = x86_jump(out, X86_ALWAYS, exit->unlinked);
    x86_land(out, not_taken);
}

// Afterwards the program stands at `exit` if the call is indirect, and at the next instruction
// otherwise.
static void emit_call(struct emitter *emitter, struct fragment *fragment, unsigned index,
                      struct exit *exit)
{
    const struct fragment_instr *instr = &fragment->instrs[index];
    enum general scratch = exit ? RCX : R11;

    if (!instr_is_paired_call(instr)) {
        x86_push_value(emitter->out, code_next(instr->code));
        return;
    }

    struct exit *return_stub = exit_add(fragment, EXIT_RETURN_STUB, index + 1);
    return_stub->target = code_next(instr->code);
    exit_write_unlinked(emitter->translator, return_stub, BIT(R11));

    emit_spill(emitter, BIT(scratch));
    returns_emit_call(emitter, return_stub, scratch);
    if (exit)
        emit_state_at(emitter, STATE_LEAVING, exit);
    else
        emit_state_in(emitter, STATE_BEFORE, fragment, index + 1);
    returns_finish_call(emitter, scratch);
}

// The path goes on if the target is the expected one. A lookup for any other lies out of the way.
static void emit_expectation(struct emitter *emitter, struct exit *exit)
{
    struct emitter aside = *emitter;

    aside.out = &emitter->translator->arena.warm;
    zone_reserve(aside.out, exit_stub_prepare(emitter->translator, exit));
    emit_compare_target(emitter, fragment_address(exit->from, exit->done));

    uint32_t expected = x86_skip(emitter->out, X86_JRCXZ);
    x86_jump(emitter->out, X86_ALWAYS, aside.out->at);
    x86_land(emitter->out, expected);
    exit_stub_emit_indirect(&aside, exit);
}

// Whatever can fault comes first, and the instruction that moves rsp completes the branch.
static void emit_indirect(struct emitter *emitter, struct fragment *fragment, unsigned index,
                          const struct fragment_plan *plan)
{
    struct zone *out = emitter->out;
    const struct code *code = fragment->instrs[index].code;
    const struct shape *shape = code_shape(code);
    struct exit *exit = exit_add(fragment, EXIT_INDIRECT, index + 1);

    emit_spill(emitter, LOOKUP_REGISTERS);
    if (shape->kind != SHAPE_RETURN) {
        x86_load_target(out, R11, code);
        if (shape->kind == SHAPE_INDIRECT_CALL)
            emit_call(emitter, fragment, index, exit);
    } else if (shape->popped) {
        x86_load_at(out, R11, x86_at(RSP, 0), sizeof(uint64_t));
        x86_offset(out, RSP, RSP, (int32_t)sizeof(uint64_t) + shape->popped);
    } else {
        x86_pop(out, R11);
    }
    emit_state_at(emitter, STATE_LEAVING, exit);
    instrument_transfer(emitter, fragment, index);
    if (index + 1 == fragment->instr_count && plan->ending == EXIT_INDIRECT) {
        inline_count_assign(emitter, exit, plan->ending_is_counted_inline);
        exit_stub_emit_indirect(emitter, exit);
    } else {
        emit_expectation(emitter, exit);
    }
}

static void emit_branch(struct emitter *emitter, struct fragment *fragment, unsigned index,
                        const struct fragment_plan *plan)
{
    const struct code *code = fragment->instrs[index].code;

    if (code_shape(code)->kind == SHAPE_SYSCALL) // it has been made
        return;
    emit_state_in(emitter, STATE_BEFORE, fragment, index);
    emit_before_running(emitter, code_shape(code));
    switch (code_shape(code)->kind) {
    case SHAPE_CONDITIONAL:
        emit_conditional(emitter, fragment, index);
        break;
    case SHAPE_LOOP:
        emit_loop(emitter, fragment, index);
        break;
    case SHAPE_CALL:
        emit_call(emitter, fragment, index, NULL);
        emit_state_in(emitter, STATE_BEFORE, fragment, index + 1);
        instrument_transfer(emitter, fragment, index);
        break;
    case SHAPE_JUMP: // the path simply goes on at its target
        break;
    default:
        emit_indirect(emitter, fragment, index, plan);
    }
}

static void emit_instr(struct emitter *emitter, struct fragment *fragment, unsigned index,
                       const struct fragment_plan *plan)
{
    instrument_instr(emitter, fragment, index);
    switch (code_shape(fragment->instrs[index].code)->kind) {
    case SHAPE_PLAIN:
    case SHAPE_PUSH_FLAGS:
        if (instr_is_masked(&fragment->instrs[index]))
            variable_work_emit_masked(emitter, fragment, index);
        else if (!budget_emit_time_stamp(emitter, fragment, index))
            relocate_instr(emitter, fragment, index);
        break;
    case SHAPE_REPEAT:
        variable_work_emit_repeat(emitter, fragment, index);
        break;
    case SHAPE_GATHER:
        variable_work_emit_gather(emitter, fragment, index);
        break;
    default:
        emit_branch(emitter, fragment, index, plan);
    }
    record_results(emitter, fragment, index);
}

static void emit_ending(struct emitter *emitter, struct fragment *fragment,
                        const struct fragment_plan *plan)
{
    struct zone *out = emitter->out;
    struct exit *exit = exit_add(fragment, plan->ending, fragment->instr_count);
    const struct fragment *next = map_get(&emitter->translator->fragments, exit->target);

    // A loop leads here again, and code that is not translated yet is taken to be like this.
    if (!next || exit->target == fragment->key)
        next = fragment;

    uint16_t kept = lease_entry_registers(exit, next, emitter->state.spilled);
    inline_count_assign(emitter, exit, plan->ending_is_counted_inline);
    emit_state_at(emitter, STATE_LEAVING, exit);
    if (plan->ending == EXIT_FINAL)
        emit_spill(emitter, kept);
    instrument_exit(emitter, exit, (struct onward){plan->flags_dead_at_end, next->used});
    if (plan->ending == EXIT_FINAL) {
        emit_restore(emitter, ~kept);
        exit->site =
            x86_jump(out, X86_ALWAYS, exit_write_unlinked(emitter->translator, exit, kept));
        return;
    }
    emit_restore(emitter, ALL_REGISTERS);
    emit_spill(emitter, BIT(RCX));
    x86_set(out, RCX, exit->target);
    x86_store(out, SLOT(syscall_address), RCX);
    x86_jump(out, X86_ALWAYS, emitter->translator->routines.syscall);
}

static size_t count_exits(const struct fragment *fragment)
{
    size_t count = 1;

    for (unsigned i = 0; i < fragment->instr_count; i++) {
        enum shape_kind kind = code_shape(fragment->instrs[i].code)->kind;

        count += kind == SHAPE_CONDITIONAL || kind == SHAPE_LOOP ||
                 (fragment->origin && shape_is_indirect(kind));
        count += instr_is_paired_call(&fragment->instrs[i]);
        count += instrument_exit_count(&fragment->instrs[i]);
    }
    return count;
}

uint32_t fragment_most_bytes(const struct fragment *fragment, const struct fragment_plan *plan)
{
    return (fragment->instr_count + 1) * INSTR_MOST_BYTES + plan->extra_bytes;
}

void fragment_emit(struct translator *translator, struct fragment *fragment,
                   const struct fragment_plan *plan)
{
    struct emitter emitter = {.translator = translator,
                              .out = fragment_zone(translator, fragment),
                              .state.spilled = fragment->spilled,
                              .next_word = 1};

    fragment->entry = emitter.out->at;
    if (fragment->declined) {
        emit_state_in(&emitter, STATE_ARRIVING, fragment, 0);
        x86_trap(emitter.out);
        return;
    }
    fragment->exits = pool_take(&translator->pool, count_exits(fragment) * sizeof *fragment->exits);
    for (unsigned i = 0; i < fragment->instr_count; i++)
        emit_instr(&emitter, fragment, i, plan);
    if (plan->ending != EXIT_INDIRECT)
        emit_ending(&emitter, fragment, plan);
}
