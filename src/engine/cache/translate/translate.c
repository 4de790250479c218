#include "engine/cache/translate/translate.h"

#include "engine/cache/translate/entry.h"
#include "engine/cache/translate/exit_stub.h"
#include "engine/cache/translate/guard.h"
#include "engine/cache/translate/inline_count.h"
#include "engine/cache/translate/measured.h"
#include "engine/cache/translate/recording_code.h"
#include "engine/cache/translate/relocate.h"
#include "engine/cache/translate/returns.h"

// With its guard and its part of an exit.
enum { INSTR_MOST_BYTES = 384 };

static struct exit *add_exit(struct fragment *fragment, enum exit_kind kind, unsigned done)
{
    struct exit *exit = &fragment->exits[fragment->exit_count++];

    *exit = (struct exit){.from = fragment,
                          .target = fragment_address(fragment, done),
                          .kind = kind,
                          .done = done,
                          .taken = done && fragment->instrs[done - 1].taken};
    return exit;
}

static void use_inline_count(const struct emitter *emitter, struct exit *exit,
                             bool is_counted_inline)
{
    exit->is_counted_inline = is_counted_inline;
    exit->count_slot = is_counted_inline ? emitter->inline_count : NO_COUNT_SLOT;
}

// Writes where an exit goes while it is not linked: it asks us to link it.
static uint32_t write_unlinked(struct cache *cache, struct exit *exit, uint16_t spilled)
{
    struct emitter cold = {.cache = cache, .out = &cache->arena.cold, .state.spilled = spilled};

    exit->unlinked = cold.out->at;
    exit->spilled = spilled;
    emit_state_past_jump(&cold, exit);
    emit_restore(&cold, ~BIT(R11));
    x86_store_u32(cold.out, SLOT(request), cache->requests.count);
    x86_jump(cold.out, X86_ALWAYS,
             cold.state.spilled ? cache->routines.request_with_r11 : cache->routines.request);
    ARRAY_PUSH(cache->requests, exit);
    return exit->unlinked;
}

// The way that the path does not go.
static struct exit *add_side_exit(struct emitter *emitter, struct fragment *fragment,
                                  unsigned index)
{
    const struct fragment_instr *instr = &fragment->instrs[index];
    struct exit *exit = add_exit(fragment, EXIT_SIDE, index + 1);

    use_inline_count(emitter, exit, instr->exit_is_counted_inline);
    exit->taken = !instr->taken;
    exit->target = exit->taken ? code_target(instr->code) : code_next(instr->code);
    write_unlinked(emitter->cache, exit, emitter->state.spilled);
    return exit;
}

static void emit_conditional(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct fragment_instr *instr = &fragment->instrs[index];
    struct exit *exit = add_side_exit(emitter, fragment, index);
    // The lowest bit of a condition code negates it.
    int condition = (code_shape(instr->code)->opcode & 0xf) ^ instr->taken;

    exit->site = x86_jump(emitter->out, condition, exit->unlinked);
}

// These reach only 127 bytes, so they jump to a jump.
static void emit_loop(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct zone *out = emitter->out;
    const struct shape *shape = code_shape(fragment->instrs[index].code);
    struct exit *exit = add_side_exit(emitter, fragment, index);

    if (shape->short_addresses)
        X86(out, 0x67);

    uint32_t taken = x86_skip(out, shape->opcode);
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

    struct exit *return_stub = add_exit(fragment, EXIT_RETURN_STUB, index + 1);
    return_stub->target = code_next(instr->code);
    write_unlinked(emitter->cache, return_stub, BIT(R11));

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

    aside.out = &emitter->cache->arena.warm;
    zone_reserve(aside.out, exit_stub_prepare(emitter->cache, exit));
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
    struct exit *exit = add_exit(fragment, EXIT_INDIRECT, index + 1);

    emit_spill(emitter, LOOKUP_REGISTERS);
    if (shape->kind != SHAPE_RETURN) {
        relocate_branch_target(emitter, code);
        if (shape->kind == SHAPE_INDIRECT_CALL)
            emit_call(emitter, fragment, index, exit);
    } else if (shape->popped) {
        X86(out, 0x4c, 0x8b, 0x1c, 0x24); // mov r11, [rsp]
        x86_offset(out, RSP, RSP, (int32_t)sizeof(uint64_t) + shape->popped);
    } else {
        X86(out, 0x41, 0x5b); // pop r11
    }
    emit_state_at(emitter, STATE_LEAVING, exit);
    if (fragment->path)
        x86_store(out, VALUE_SLOT(fragment->path->instrs[index].target), R11);
    if (index + 1 == fragment->instr_count && plan->ending == EXIT_INDIRECT) {
        use_inline_count(emitter, exit, plan->ending_is_counted_inline);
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
        break;
    case SHAPE_JUMP: // the path simply goes on at its target
        break;
    default:
        emit_indirect(emitter, fragment, index, plan);
    }
}

static void emit_guard(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct exit *stale = add_exit(fragment, EXIT_STALE, index);

    emit_state_in(emitter, STATE_BEFORE, fragment, index);
    guard_spill(emitter);
    guard_emit(emitter, fragment, index,
               write_unlinked(emitter->cache, stale, emitter->state.spilled));
}

static void emit_instr(struct emitter *emitter, struct fragment *fragment, unsigned index,
                       const struct fragment_plan *plan)
{
    if (fragment->instrs[index].has_guard)
        emit_guard(emitter, fragment, index);
    record_before_instr(emitter, fragment, index);
    switch (code_shape(fragment->instrs[index].code)->kind) {
    case SHAPE_PLAIN:
    case SHAPE_PUSH_FLAGS:
        if (fragment->instrs[index].has_inline_count)
            inline_count_emit_instr(emitter, fragment, index);
        else
            relocate_instr(emitter, fragment, index);
        break;
    case SHAPE_REPEAT:
        measured_emit_repeat(emitter, fragment, index);
        break;
    case SHAPE_GATHER:
        measured_emit_gather(emitter, fragment, index);
        break;
    default:
        emit_branch(emitter, fragment, index, plan);
    }
}

static void emit_ending(struct emitter *emitter, struct fragment *fragment,
                        const struct fragment_plan *plan)
{
    struct zone *out = emitter->out;
    struct exit *exit = add_exit(fragment, plan->ending, fragment->instr_count);
    const struct fragment *next = map_get(&emitter->cache->fragments, exit->target);

    // A loop leads here again, and code that is not translated yet is taken to be like this.
    if (!next || exit->target == fragment->key)
        next = fragment;

    uint16_t kept = entry_registers(next, emitter->state.spilled);
    use_inline_count(emitter, exit, plan->ending_is_counted_inline);
    emit_state_at(emitter, STATE_LEAVING, exit);
    if (plan->ending == EXIT_FINAL)
        emit_spill(emitter, kept);
    exit_stub_emit(emitter, exit, plan->flags_dead_at_end, next->used);
    if (plan->ending == EXIT_FINAL) {
        emit_restore(emitter, ~kept);
        exit->site = x86_jump(out, X86_ALWAYS, write_unlinked(emitter->cache, exit, kept));
        return;
    }
    emit_restore(emitter, ALL_REGISTERS);
    emit_spill(emitter, BIT(RCX));
    x86_set(out, RCX, exit->target);
    x86_store(out, SLOT(syscall_address), RCX);
    x86_jump(out, X86_ALWAYS, emitter->cache->routines.syscall);
}

static size_t count_exits(const struct fragment *fragment)
{
    size_t count = 1;

    for (unsigned i = 0; i < fragment->instr_count; i++) {
        enum shape_kind kind = code_shape(fragment->instrs[i].code)->kind;

        count += kind == SHAPE_CONDITIONAL || kind == SHAPE_LOOP ||
                 (fragment->origin && shape_is_indirect(kind));
        count += instr_is_paired_call(&fragment->instrs[i]);
        count += fragment->instrs[i].has_guard;
    }
    return count;
}

uint32_t translate_most_bytes(const struct fragment *fragment)
{
    // A word is put aside in no more than four times the code that copies it.
    return (fragment->instr_count + 1) * INSTR_MOST_BYTES + 5 * record_most_bytes(fragment->path);
}

void translate(struct cache *cache, struct fragment *fragment, const struct fragment_plan *plan)
{
    struct emitter emitter = {.cache = cache,
                              .out = translate_zone(cache, fragment),
                              .state.spilled = fragment->spilled,
                              .next_word = 1};

    fragment->entry = emitter.out->at;
    if (fragment->declined) {
        emit_state_in(&emitter, STATE_ARRIVING, fragment, 0);
        X86(emitter.out, 0xcc,
            0xcc); // int3, with the place at which it stops under the same state map entry
        return;
    }
    fragment->exits = pool_take(&cache->pool, count_exits(fragment) * sizeof *fragment->exits);
    for (unsigned i = 0; i < fragment->instr_count; i++)
        emit_instr(&emitter, fragment, i, plan);
    if (plan->ending != EXIT_INDIRECT)
        emit_ending(&emitter, fragment, plan);
}
