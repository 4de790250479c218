#include "engine/cache/translate/model_expansion.h"

#include <limits.h>

#include "engine/cache/translate/model_routines.h"
#include "models/conventions.h"

enum { WORD = sizeof(uint64_t) };
// Beyond these, string instructions trap.
enum { MOST_ROUNDS = 256 };

struct model_writer {
    struct emitter *emitter;
    const struct model_settings *settings;
    struct zone *out, *aside;
    struct model_code *code;
    const struct model_work *work;
    // For each level: whether it has had a stamp, and the first check that had the present time, if
    // more may.
    bool has_stamped[2];
    const struct cache_check *timed[2];
};

static struct x86_address at_misses(const struct model_writer *writer, uintptr_t miss)
{
    return x86_slot(SLOT_OF_COUNT(model_code_miss_slot(writer->emitter->translator, miss)));
}

static void note_effect(struct model_writer *writer)
{
    model_code_note_effect(writer->emitter, writer->code);
}

// Into r11: the address of a byte of the check.
static void load_address(const struct model_writer *writer, struct emitter *emitter,
                         const struct cache_check *check, unsigned byte)
{
    model_code_load_address(emitter, writer->code->exit, &check->range, byte);
    if (check->kind == CHECK_ROUND)
        x86_compute(emitter->out, X86_ADD, R11, x86_slot(SLOT(model_moved)));
}

// Whether a check lies so near another that no two of their lines share a set. The same then goes
// for all checks that lie so near the same one.
static bool is_near(const struct model_writer *writer, const struct cache_step *one,
                    const struct cache_step *other)
{
    struct cache_shape shape = writer->settings->shapes[one->level];
    int64_t reach = (int64_t)(shape.size / shape.ways / 2) - shape.line - MOST_CHECKED_BYTES;
    int64_t distance = (int64_t)(one->offset - other->offset);

    return memcmp(one->word, other->word, sizeof one->word) == 0 &&
           memcmp(one->scale, other->scale, sizeof one->scale) == 0 && distance < reach &&
           distance > -reach;
}

// Times are compared only within a set, so most checks need no new one.
static void advance_time(struct model_writer *writer, const struct cache_check *check)
{
    unsigned level = check->range.level;
    const struct cache_check **timed = &writer->timed[level];

    if (check->kind == CHECK_PLAIN && *timed && is_near(writer, &check->range, &(*timed)->range))
        return;
    if (writer->has_stamped[level] || check->kind != CHECK_PLAIN)
        x86_count_up(writer->out, RCX);
    writer->has_stamped[level] = true;
    *timed = check->kind == CHECK_PLAIN ? check : NULL;
}

// Stamps the hinted way if it has `size` bytes of the check from `byte` on, and otherwise jumps
// aside. One comparison finds both whether they begin in the way's line and whether they end there.
static void try_hint(struct model_writer *writer, const struct cache_check *check, unsigned byte,
                     unsigned size)
{
    const struct cache_step *range = &check->range;
    struct zone *out = writer->out;

    load_address(writer, writer->emitter, check, byte);
    x86_load_at(out, RAX, model_find_hint(out, range->level, range->line_bits, R11),
                sizeof(uint32_t));
    x86_compute(out, X86_SUB, R11, WAY_START);
    x86_compute_value(out, X86_CMP, R11, (int32_t)((1U << range->line_bits) - size));
    x86_jump(out, X86_ABOVE, writer->aside->at);
    x86_store_at(out, WAY_TIME, RCX);
}

// The same for a line that is known in advance.
static void try_fixed_hint(struct model_writer *writer, enum cache_level level, unsigned line_bits,
                           uint64_t line)
{
    struct zone *out = writer->out;

    x86_set(out, R11, line << line_bits);
    x86_load_u32(out, RAX,
                 FRONT_SLOT(hints) + (level * HINT_COUNT + line % HINT_COUNT) * sizeof(uint32_t));
    x86_compare(out, R11, WAY_START, WORD);
    x86_jump(out, X86_NOT_EQUAL, writer->aside->at);
    x86_store_at(out, WAY_TIME, RCX);
}

static void call_routine_aside(struct model_writer *writer, const struct cache_check *check)
{
    struct emitter emitter = *writer->emitter;
    struct zone *aside = emitter.out = writer->aside;

    load_address(writer, &emitter, check, 0);
    emit_spill(&emitter, BIT(RSP));
    x86_load(aside, RSP, SLOT(model_stack_end));
    x86_push(aside, RAX); // in place of a list's return address
    x86_push_u32(aside, check->tag);
    x86_redirect(aside->arena, x86_call(aside),
                 emitter.translator->routines.check[check->range.level]);
    note_effect(writer);
    emit_restore(&emitter, BIT(RSP));
    x86_jump(aside, X86_ALWAYS, writer->out->at);
}

static void write_check(struct model_writer *writer, const struct cache_check *check)
{
    const struct cache_step *range = &check->range;

    advance_time(writer, check);
    if (range_is_fixed(range)) {
        for (uint64_t line = range->offset >> range->line_bits;
             line <= (range->offset + range->size - 1) >> range->line_bits; line++)
            try_fixed_hint(writer, range->level, range->line_bits, line);
    } else if (check_often_has_two_lines(check)) {
        try_hint(writer, check, 0, 1);
        try_hint(writer, check, range->size - 1, 1);
    } else {
        try_hint(writer, check, 0, range->size);
    }
    call_routine_aside(writer, check);
}

// The slot of an instruction's rounds or lanes.
static uint32_t work_slot(const struct model_writer *writer, const struct cache_check *check)
{
    return VALUE_SLOT(writer->work->steps.instrs[check->range.instr].work);
}

static void check_lane(struct model_writer *writer, const struct cache_check *check)
{
    struct zone *out = writer->out;

    x86_test_bit(out, x86_slot(work_slot(writer, check) + check->range.lane / CHAR_BIT),
                 check->range.lane % CHAR_BIT);

    uint32_t idle = x86_jump(out, X86_EQUAL, out->at);
    write_check(writer, check);
    x86_redirect(out->arena, idle, out->at);
}

// The checks of one string instruction, which go round as it did if that was upwards and not too
// often.
static void check_rounds(struct model_writer *writer, const struct cache_check *checks,
                         unsigned count)
{
    struct x86_address rounds = x86_slot(work_slot(writer, checks)),
                       moved = x86_slot(SLOT(model_moved));
    struct zone *out = writer->out;

    x86_compute_at(out, X86_CMP, x86_slot(work_slot(writer, checks) + WORD), 0, WORD);
    x86_jump(out, X86_NOT_EQUAL, writer->aside->at);
    x86_compute_at(out, X86_CMP, rounds, MOST_ROUNDS, WORD);
    x86_jump(out, X86_ABOVE, writer->aside->at);
    x86_trap(writer->aside);
    x86_store_value_at(out, moved, 0);
    note_effect(writer);

    uint32_t enter = x86_jump(out, X86_ALWAYS, out->at), again = out->at;
    for (unsigned i = 0; i < count; i++)
        write_check(writer, &checks[i]);
    x86_compute_at(out, X86_ADD, moved, checks->range.size, WORD);
    note_effect(writer);
    x86_redirect(out->arena, enter, out->at);
    x86_load_at(out, RAX, rounds, WORD);
    x86_multiply(out, RAX, checks->range.size);
    x86_compare(out, RAX, moved, WORD);
    x86_jump(out, X86_ABOVE, again);
    note_effect(writer);
}

// The core's time is moved on beforehand, past all that the checks can stamp.
static void write_checks(struct model_writer *writer)
{
    const struct model_work *work = writer->work;
    int32_t times = 0;

    for (unsigned i = 0; i < work->check_count; i++)
        times += TIMES_PER_CHECK * (work->checks[i].kind == CHECK_ROUND ? MOST_ROUNDS : 1);
    x86_load(writer->out, RCX, FRONT_SLOT(time));
    x86_compute_at(writer->out, X86_ADD, x86_slot(FRONT_SLOT(time)), times, WORD);
    for (unsigned i = 0, count; i < work->check_count; i += count) {
        const struct cache_check *check = &work->checks[i];

        count = check->kind == CHECK_ROUND ? model_work_round_checks(work, i) : 1;
        if (check->kind == CHECK_ROUND) {
            check_rounds(writer, check, count);
        } else if (check->kind == CHECK_LANE) {
            check_lane(writer, check);
        } else if (check->kind == CHECK_WIDE) {
            x86_trap(writer->out);
            note_effect(writer);
        } else {
            write_check(writer, check);
        }
    }
}

static void count_if_mispredicted(struct model_writer *writer, struct zone *out,
                                  const struct direction_step *step, struct x86_address counter)
{
    x86_compute_at(out, X86_CMP, counter, 2, 1); // the carry now means "predicted not taken"
    x86_compute_at(out, step->taken ? X86_ADC : X86_SBB, at_misses(writer, step->miss),
                   step->taken ? 0 : -1, WORD);
    note_effect(writer);
}

// A counter that is already sure of the branch's direction stays as it is.
static void predict_steady(struct model_writer *writer, const struct direction_step *step,
                           struct x86_address counter)
{
    struct zone *aside = writer->aside;

    x86_compute_at(writer->out, X86_CMP, counter, step->taken ? 3 : 0, 1);
    x86_jump(writer->out, X86_NOT_EQUAL, aside->at);
    count_if_mispredicted(writer, aside, step, counter);
    x86_compute_at(aside, step->taken ? X86_ADD : X86_SUB, counter, 1, 1);
    note_effect(writer);
    x86_jump(aside, X86_ALWAYS, writer->out->at);
}

// The CPU could not foresee whether this counter is sure, so there is no jump.
static void predict_unsteady(struct model_writer *writer, const struct direction_step *step,
                             struct x86_address counter)
{
    count_if_mispredicted(writer, writer->out, step, counter);
    x86_compute_at(writer->out, X86_CMP, counter, step->taken ? 3 : 1, 1);
    x86_compute_at(writer->out, X86_ADC, counter, step->taken ? 0 : -1, 1);
    note_effect(writer);
}

// Whether the profile has seen the branch go both ways.
static bool is_unsteady(const struct exit *exit, const struct direction_step *step)
{
    for (unsigned i = 0; i < exit->done; i++) {
        if (exit->from->path->instrs[i].insn == miss_entry_insn(step->miss))
            return exit->from->instrs[i].exit_chance >= CERTAIN / 16;
    }
    return false;
}

// The history is what is left of that from before the path, in rax, and the path's own outcomes,
// which are known.
static void predict_directions(struct model_writer *writer, const struct model_steps *steps)
{
    struct zone *out = writer->out;
    uint32_t known = 0;

    x86_load_u8(out, RAX, FRONT_SLOT(predictors.history));
    for (unsigned i = 0; i < steps->direction_count; i++) {
        const struct direction_step *step = &steps->directions[i];
        uint32_t slot = FRONT_SLOT(predictors.counters) + step->row + known;
        struct x86_address counter = i < HISTORY_BITS ? x86_at_slot(RAX, slot) : x86_slot(slot);

        if (is_unsteady(writer->code->exit, step))
            predict_unsteady(writer, step, counter);
        else
            predict_steady(writer, step, counter);
        known = history_after(known, step->taken);
        if (i < HISTORY_BITS)
            x86_shift(out, RAX, -1);
    }
    if (known)
        x86_compute_value(out, X86_OR, RAX, (int32_t)known);
    x86_store(out, FRONT_SLOT(predictors.history), RAX);
}

// Targets are hard to foresee, so this has no branch.
static void predict_target(struct model_writer *writer, const struct target_step *step)
{
    uint32_t last = FRONT_SLOT(predictors.targets) + WORD * step->row;
    struct zone *out = writer->out;

    x86_load(out, R11, VALUE_SLOT(step->word));
    x86_load(out, RAX, last);
    x86_compute_with(out, X86_XOR, RAX, R11);
    x86_compute_value(out, X86_ADD, RAX, -1); // the carry now means "not the same"
    x86_compute_at(out, X86_ADC, at_misses(writer, step->miss), 0, WORD);
    note_effect(writer);
    x86_store(out, last, R11);
    note_effect(writer);
}

void model_expansion_emit(struct emitter *emitter, struct exit *exit, const struct model_work *work)
{
    const struct model_steps *steps = &work->steps;
    struct model_writer writer = {.emitter = emitter,
                                  .settings = emitter->translator->sink->inline_models->settings,
                                  .out = emitter->out,
                                  .aside = &emitter->translator->arena.aside,
                                  .work = work};
    uint16_t spilled =
        BIT(RAX) | BIT(R11) | (work->check_count ? BIT(RCX) : emitter->state.spilled & BIT(RCX));

    writer.code =
        model_code_begin(emitter, exit, spilled,
                         2 + 4 * work->check_count +
                             EFFECTS_PER_BRANCH * (steps->direction_count + steps->target_count));
    zone_add_state(writer.aside, emitter->state);
    model_save_flags(writer.out);
    note_effect(&writer);
    if (work->check_count)
        write_checks(&writer);
    if (steps->direction_count)
        predict_directions(&writer, steps);
    note_effect(&writer);
    for (unsigned i = 0; i < steps->target_count; i++)
        predict_target(&writer, &steps->targets[i]);
    model_restore_flags(writer.out);
}
