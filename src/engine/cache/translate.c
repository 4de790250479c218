#include "engine/cache/translate.h"

#include "engine/cache/entry.h"
#include "engine/cache/guard.h"
#include "engine/cache/leave.h"
#include "engine/cache/measured.h"
#include "engine/cache/meter.h"
#include "engine/cache/record.h"
#include "engine/cache/relocate.h"
#include "engine/cache/returns.h"

// With its guard and its part of an exit.
enum { LEG_MOST_BYTES = 384 };

static struct exit *add_exit(struct fragment *fragment, enum exit_kind kind, unsigned done)
{
    struct exit *exit = &fragment->exits[fragment->exit_count++];

    *exit = (struct exit){.from = fragment,
                          .target = fragment_address(fragment, done),
                          .kind = kind,
                          .done = done,
                          .taken = done && fragment->legs[done - 1].taken};
    return exit;
}

static void use_meter(const struct emitter *emitter, struct exit *exit, bool is_metered)
{
    exit->is_metered = is_metered;
    exit->counter = is_metered ? emitter->meter : NO_COUNTER;
}

// Writes where an exit goes while it is not linked: it asks us to link it.
static uint32_t write_unlinked(struct cache *cache, struct exit *exit, uint16_t borrowed)
{
    struct emitter cold = {.cache = cache, .out = &cache->arena.cold, .mark.saved = borrowed};

    exit->unlinked = cold.out->at;
    exit->borrowed = borrowed;
    emit_state_past_jump(&cold, exit);
    emit_give_back(&cold, ~BIT(R11));
    x86_store_u32(cold.out, SLOT(request), cache->requests.count);
    x86_jump(cold.out, X86_ALWAYS,
             cold.mark.saved ? cache->routines.request_with_r11 : cache->routines.request);
    ARRAY_PUSH(cache->requests, exit);
    return exit->unlinked;
}

// The way that the path does not go.
static struct exit *add_side_exit(struct emitter *emitter, struct fragment *fragment,
                                  unsigned index)
{
    const struct leg *leg = &fragment->legs[index];
    struct exit *exit = add_exit(fragment, EXIT_SIDE, index + 1);

    use_meter(emitter, exit, leg->exit_is_metered);
    exit->taken = !leg->taken;
    exit->target = exit->taken ? code_target(leg->code) : code_next(leg->code);
    write_unlinked(emitter->cache, exit, emitter->mark.saved);
    return exit;
}

static void emit_conditional(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct leg *leg = &fragment->legs[index];
    struct exit *exit = add_side_exit(emitter, fragment, index);
    // The lowest bit of a condition code negates it.
    int condition = (code_shape(leg->code)->opcode & 0xf) ^ leg->taken;

    exit->site = x86_jump(emitter->out, condition, exit->unlinked);
}

// These reach only 127 bytes, so they jump to a jump.
static void emit_loop(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct zone *out = emitter->out;
    const struct shape *shape = code_shape(fragment->legs[index].code);
    struct exit *exit = add_side_exit(emitter, fragment, index);

    if (shape->short_addresses)
        X86(out, 0x67);

    uint32_t taken = x86_skip(out, shape->opcode);
    emit_after_running(emitter, shape);
    emit_state_in(emitter, MARK_BEFORE, fragment, index + 1);
    uint32_t not_taken = x86_skip(out, X86_JMP_SHORT);
    x86_land(out, taken);
    emit_state_at(emitter, MARK_LEAVING, exit);
    exit->site = x86_jump(out, X86_ALWAYS, exit->unlinked);
    x86_land(out, not_taken);
}

// Afterwards the program stands at `exit` if the call is indirect, and at the next leg otherwise.
static void emit_call(struct emitter *emitter, struct fragment *fragment, unsigned index,
                      struct exit *exit)
{
    const struct leg *leg = &fragment->legs[index];
    enum general scratch = exit ? RCX : R11;

    if (!leg_is_paired_call(leg)) {
        x86_push_value(emitter->out, code_next(leg->code));
        return;
    }

    struct exit *landing = add_exit(fragment, EXIT_LANDING, index + 1);
    landing->target = code_next(leg->code);
    write_unlinked(emitter->cache, landing, BIT(R11));

    emit_borrow(emitter, BIT(scratch));
    returns_emit_call(emitter, landing, scratch);
    if (exit)
        emit_state_at(emitter, MARK_LEAVING, exit);
    else
        emit_state_in(emitter, MARK_BEFORE, fragment, index + 1);
    returns_finish_call(emitter, scratch);
}

// The path goes on if the target is the expected one. A lookup for any other lies out of the way.
static void emit_expectation(struct emitter *emitter, struct exit *exit)
{
    struct emitter aside = *emitter;

    aside.out = &emitter->cache->arena.warm;
    zone_reserve(aside.out, leave_prepare(emitter->cache, exit));
    emit_compare_target(emitter, fragment_address(exit->from, exit->done));

    uint32_t expected = x86_skip(emitter->out, X86_JRCXZ);
    x86_jump(emitter->out, X86_ALWAYS, aside.out->at);
    x86_land(emitter->out, expected);
    leave_emit_indirect(&aside, exit);
}

// Whatever can fault comes first, and the instruction that moves rsp completes the branch.
static void emit_indirect(struct emitter *emitter, struct fragment *fragment, unsigned index,
                          const struct plan *plan)
{
    struct zone *out = emitter->out;
    const struct code *code = fragment->legs[index].code;
    const struct shape *shape = code_shape(code);
    struct exit *exit = add_exit(fragment, EXIT_INDIRECT, index + 1);

    emit_borrow(emitter, LOOKUP_REGISTERS);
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
    emit_state_at(emitter, MARK_LEAVING, exit);
    if (fragment->route)
        x86_store(out, VALUE_SLOT(fragment->route->legs[index].target), R11);
    if (index + 1 == fragment->leg_count && plan->ending == EXIT_INDIRECT) {
        use_meter(emitter, exit, plan->ending_is_metered);
        leave_emit_indirect(emitter, exit);
    } else {
        emit_expectation(emitter, exit);
    }
}

static void emit_branch(struct emitter *emitter, struct fragment *fragment, unsigned index,
                        const struct plan *plan)
{
    const struct code *code = fragment->legs[index].code;

    if (code_shape(code)->kind == SHAPE_SYSCALL) // it has been made
        return;
    emit_state_in(emitter, MARK_BEFORE, fragment, index);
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

    emit_state_in(emitter, MARK_BEFORE, fragment, index);
    guard_borrow(emitter);
    guard_emit(emitter, fragment, index,
               write_unlinked(emitter->cache, stale, emitter->mark.saved));
}

static void emit_leg(struct emitter *emitter, struct fragment *fragment, unsigned index,
                     const struct plan *plan)
{
    if (fragment->legs[index].has_guard)
        emit_guard(emitter, fragment, index);
    record_before_leg(emitter, fragment, index);
    switch (code_shape(fragment->legs[index].code)->kind) {
    case SHAPE_PLAIN:
    case SHAPE_PUSH_FLAGS:
        if (fragment->legs[index].has_meter)
            meter_emit_leg(emitter, fragment, index);
        else
            relocate_leg(emitter, fragment, index);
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

static void emit_ending(struct emitter *emitter, struct fragment *fragment, const struct plan *plan)
{
    struct zone *out = emitter->out;
    struct exit *exit = add_exit(fragment, plan->ending, fragment->leg_count);
    const struct fragment *next = map_get(&emitter->cache->fragments, exit->target);

    // A loop leads here again, and code that is not translated yet is taken to be like this.
    if (!next || exit->target == fragment->key)
        next = fragment;

    uint16_t kept = entry_registers(next, emitter->mark.saved);
    use_meter(emitter, exit, plan->ending_is_metered);
    emit_state_at(emitter, MARK_LEAVING, exit);
    if (plan->ending == EXIT_FINAL)
        emit_borrow(emitter, kept);
    leave_emit(emitter, exit, plan->flags_dead_at_end, next->used);
    if (plan->ending == EXIT_FINAL) {
        emit_give_back(emitter, ~kept);
        exit->site = x86_jump(out, X86_ALWAYS, write_unlinked(emitter->cache, exit, kept));
        return;
    }
    emit_give_back(emitter, ALL_REGISTERS);
    emit_borrow(emitter, BIT(RCX));
    x86_set(out, RCX, exit->target);
    x86_store(out, SLOT(syscall_address), RCX);
    x86_jump(out, X86_ALWAYS, emitter->cache->routines.syscall);
}

static size_t count_exits(const struct fragment *fragment)
{
    size_t count = 1;

    for (unsigned i = 0; i < fragment->leg_count; i++) {
        enum shape_kind kind = code_shape(fragment->legs[i].code)->kind;

        count += kind == SHAPE_CONDITIONAL || kind == SHAPE_LOOP ||
                 (fragment->origin && shape_is_indirect(kind));
        count += leg_is_paired_call(&fragment->legs[i]);
        count += fragment->legs[i].has_guard;
    }
    return count;
}

uint32_t translate_most_bytes(const struct fragment *fragment)
{
    // A word is put aside in no more than four times the code that copies it.
    return (fragment->leg_count + 1) * LEG_MOST_BYTES + 5 * record_most_bytes(fragment->route);
}

void translate(struct cache *cache, struct fragment *fragment, const struct plan *plan)
{
    struct emitter emitter = {.cache = cache,
                              .out = translate_zone(cache, fragment),
                              .mark.saved = fragment->borrowed,
                              .next_word = 1};

    fragment->entry = emitter.out->at;
    if (fragment->declined) {
        emit_state_in(&emitter, MARK_ARRIVING, fragment, 0);
        X86(emitter.out, 0xcc, 0xcc); // int3, with the place at which it stops under the same mark
        return;
    }
    fragment->exits = pool_take(&cache->pool, count_exits(fragment) * sizeof *fragment->exits);
    for (unsigned i = 0; i < fragment->leg_count; i++)
        emit_leg(&emitter, fragment, i, plan);
    if (plan->ending != EXIT_INDIRECT)
        emit_ending(&emitter, fragment, plan);
}
