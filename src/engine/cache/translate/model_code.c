#include "engine/cache/translate/model_code.h"

#include <assert.h>
#include <limits.h>

#include "decode/op.h"
#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/model_routines.h"
#include "engine/cache/translate/record_paths.h"
#include "models/conventions.h"

enum { WORD = sizeof(uint64_t), HISTORY_MASK = (1 << HISTORY_BITS) - 1 };
// Beyond these, string instructions trap. That also keeps an exit's reports within the ring.
enum { MOST_ROUNDS = 256, MOST_LOOPS = 4 };

struct model_writer {
    struct translator *translator;
    struct inline_models *models;
    struct zone *out, *aside;
    struct model_code *code;
    const struct model_work *work;
    unsigned loops; // for string instructions, so far
};

unsigned model_code_effects_made(const struct model_code *code, uint32_t place)
{
    // The two parts lie in different units.
    bool is_aside = place / UNIT_BYTES != code->start / UNIT_BYTES;
    uint32_t offset = place - (is_aside ? code->aside_start : code->start);
    unsigned made = 0;

    while (made < code->effect_count &&
           (is_aside ? code->effects[made].aside : code->effects[made].in_line) <= offset)
        made++;
    return made;
}

unsigned model_work_round_checks(const struct model_work *work, unsigned first)
{
    unsigned end = first;

    while (end < work->check_count && work->checks[end].kind == CHECK_ROUND &&
           work->checks[end].range.instr == work->checks[first].range.instr)
        end++;
    return end - first;
}

// The slot has no owner, so tallies and the profile pass it by.
uint32_t model_code_miss_slot(struct translator *translator, uintptr_t miss)
{
    uintptr_t count_slot = (uintptr_t)map_get(&translator->miss_slots, miss);

    if (!count_slot) {
        count_slot = count_slots_add_hot(&translator->count_slots, NULL);
        map_put(&translator->miss_slots, miss, (void *)count_slot);
    }
    return count_slot;
}

static struct x86_address at(uint32_t slot)
{
    return model_slot(STACKED_FLAGS, slot);
}

static struct x86_address at_misses(const struct model_writer *writer, uintptr_t miss)
{
    return at(SLOT_OF_COUNT(model_code_miss_slot(writer->translator, miss)));
}

static void note_effect(struct model_writer *writer)
{
    struct model_code *code = writer->code;

    code->effects[code->effect_count++] = (struct effect_places){
        writer->out->at - code->start, writer->aside->at - code->aside_start};
}

// Into r11, with rax to spare. Only an index has a scale above 1.
static void load_address(struct zone *out, const struct cache_step *range)
{
    bool has_base = range->scale[0] && x86_fits_32(range->offset);
    int32_t displacement = has_base ? (int32_t)range->offset : 0;

    if (has_base)
        x86_load_at(out, R11, at(VALUE_SLOT(range->word[0])), WORD);
    else
        x86_set(out, R11, range->offset);
    if (range->scale[0] && !has_base)
        x86_compute(out, X86_ADD, R11, at(VALUE_SLOT(range->word[0])));
    if (range->scale[2])
        x86_compute(out, X86_ADD, R11, at(VALUE_SLOT(range->word[2])));
    if (range->scale[1])
        x86_load_at(out, RAX, at(VALUE_SLOT(range->word[1])), WORD);
    if (range->scale[1] || displacement)
        x86_load_address(
            out, R11, (struct x86_address){false, true, R11, RAX, range->scale[1], displacement});
}

static bool is_fixed(const struct cache_step *range)
{
    return !range->scale[0] && !range->scale[1] && !range->scale[2];
}

// Into r11: the address of a byte of the check.
static void load_byte_address(struct zone *out, const struct cache_check *check, unsigned byte)
{
    struct cache_step range = check->range;

    range.offset += byte;
    load_address(out, &range);
    if (check->kind == CHECK_ROUND)
        x86_compute(out, X86_ADD, R11, at(SLOT(model_moved)));
}

// Stamps the hinted way if it has `size` bytes of the check from `byte` on, and otherwise jumps
// aside. One comparison finds both whether they begin in the way's line and whether they end there.
static void try_hint(struct model_writer *writer, const struct cache_check *check, unsigned byte,
                     unsigned size)
{
    const struct cache_step *range = &check->range;
    uint32_t hint =
        range->level * HINT_COUNT + ((range->offset + byte) >> range->line_bits) % HINT_COUNT;
    struct zone *out = writer->out;

    load_byte_address(out, check, byte);
    x86_load_at(out, RAX,
                is_fixed(range)
                    ? at(FRONT_SLOT(hints) + hint * sizeof(uint32_t))
                    : model_find_hint(out, STACKED_FLAGS, range->level, range->line_bits, R11, 0),
                sizeof(uint32_t));
    x86_compute(out, X86_SUB, R11, model_slot_by(STACKED_FLAGS, WAY_SLOT(start), RAX));
    x86_compute_value(out, X86_CMP, R11, (int32_t)((1U << range->line_bits) - size));
    x86_jump(out, X86_ABOVE, writer->aside->at);
    x86_count_up(out, RCX);
    x86_store_at(out, model_slot_by(STACKED_FLAGS, WAY_SLOT(time), RAX), RCX);
}

// Then it is quicker to try both ends than to jump aside whenever they lie in different lines.
static bool often_has_two_lines(const struct cache_step *range)
{
    enum { MOST_NARROW_BYTES = 16 };

    if (is_fixed(range))
        return (range->offset ^ (range->offset + range->size - 1)) >> range->line_bits;
    return range->size > MOST_NARROW_BYTES;
}

static void write_check(struct model_writer *writer, const struct cache_check *check)
{
    bool is_hot = writer->code->exit->from->origin;
    struct zone *calling = is_hot ? writer->aside : writer->out;

    if (is_hot && often_has_two_lines(&check->range)) {
        try_hint(writer, check, 0, 1);
        try_hint(writer, check, check->range.size - 1, 1);
    } else if (is_hot) {
        try_hint(writer, check, 0, check->range.size);
    }
    load_byte_address(calling, check, 0);
    x86_push_u32(calling, check->tag);
    x86_redirect(calling->arena, x86_call(calling),
                 writer->translator->routines.check[check->range.level]);
    note_effect(writer);
    if (is_hot)
        x86_jump(calling, X86_ALWAYS, writer->out->at);
}

// The slot of an instruction's rounds or lanes.
static uint32_t work_slot(const struct model_writer *writer, const struct cache_check *check)
{
    return VALUE_SLOT(writer->work->steps.instrs[check->range.instr].work);
}

static void check_lane(struct model_writer *writer, const struct cache_check *check)
{
    struct zone *out = writer->out;

    x86_test_bit(out, at(work_slot(writer, check) + check->range.lane / CHAR_BIT),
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
    struct x86_address rounds = at(work_slot(writer, checks)), moved = at(SLOT(model_moved));
    struct zone *out = writer->out;

    x86_compute_at(out, X86_CMP, at(work_slot(writer, checks) + WORD), 0, WORD);
    x86_jump(out, X86_NOT_EQUAL, writer->aside->at);
    x86_compute_at(out, X86_CMP, rounds, writer->loops++ < MOST_LOOPS ? MOST_ROUNDS : 0, WORD);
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
    x86_load_at(writer->out, RCX, at(FRONT_SLOT(time)), WORD);
    x86_compute_at(writer->out, X86_ADD, at(FRONT_SLOT(time)), times, WORD);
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

// A counter that is already sure of the branch's direction stays as it is.
static void predict_direction(struct model_writer *writer, const struct direction_step *step,
                              struct x86_address counter)
{
    struct zone *aside = writer->aside;

    x86_compute_at(writer->out, X86_CMP, counter, step->taken ? 3 : 0, 1);
    x86_jump(writer->out, X86_NOT_EQUAL, aside->at);

    x86_compute_at(aside, X86_CMP, counter, 2, 1); // the carry now means "predicted not taken"
    x86_compute_at(aside, step->taken ? X86_ADC : X86_SBB, at_misses(writer, step->miss),
                   step->taken ? 0 : -1, WORD);
    note_effect(writer);
    x86_compute_at(aside, step->taken ? X86_ADD : X86_SUB, counter, 1, 1);
    note_effect(writer);
    x86_jump(aside, X86_ALWAYS, writer->out->at);
}

// The history is what is left of that from before the path, in rax, and then the path's own
// outcomes, which are known.
static void predict_directions(struct model_writer *writer, const struct model_steps *steps)
{
    struct x86_address history = at(FRONT_SLOT(predictors.history));
    struct zone *out = writer->out;
    uint32_t known = 0;

    x86_load_at(out, RAX, history, 1);
    for (unsigned i = 0; i < steps->direction_count; i++) {
        const struct direction_step *step = &steps->directions[i];
        uint32_t counter = FRONT_SLOT(predictors.counters) + step->row + known;

        predict_direction(writer, step,
                          i < HISTORY_BITS ? model_slot_by(STACKED_FLAGS, counter, RAX)
                                           : at(counter));
        known = history_after(known, step->taken);
        if (i < HISTORY_BITS) {
            x86_compute_with(out, X86_ADD, RAX, RAX);
            x86_compute_value(out, X86_AND, RAX, HISTORY_MASK);
        }
    }
    if (known)
        x86_compute_value(out, X86_OR, RAX, (int32_t)known);
    x86_store_at(out, history, RAX);
    note_effect(writer);
}

// Targets are hard to foresee, so this has no branch.
static void predict_target(struct model_writer *writer, const struct target_step *step)
{
    struct x86_address last = at(FRONT_SLOT(predictors.targets) + WORD * step->row);
    struct zone *out = writer->out;

    x86_load_at(out, R11, at(VALUE_SLOT(step->word)), WORD);
    x86_load_at(out, RAX, last, WORD);
    x86_compute_with(out, X86_XOR, RAX, R11);
    x86_compute_value(out, X86_ADD, RAX, -1); // the carry now means "not the same"
    x86_compute_at(out, X86_ADC, at_misses(writer, step->miss), 0, WORD);
    note_effect(writer);
    x86_store_at(out, last, R11);
    note_effect(writer);
}

static void write_work(struct model_writer *writer, const struct model_work *work)
{
    struct zone *out = writer->out;

    x86_load(out, RSP, SLOT(model_stack_end));
    x86_flags_to_rax(out);
    x86_push(out, RAX);
    note_effect(writer);
    if (work->check_count)
        write_checks(writer);
    if (work->steps.direction_count)
        predict_directions(writer, &work->steps);
    for (unsigned i = 0; i < work->steps.target_count; i++)
        predict_target(writer, &work->steps.targets[i]);
    x86_pop(out, RAX);
    x86_flags_from_rax(out);
}

// For an exit's own code, and so for what lies aside too. 0 if the models have nothing to do there.
static uint32_t most_bytes_for(const struct inline_models *models, const struct path *path)
{
    enum {
        FRAME_BYTES = 320,
        FETCH_BYTES = 96,
        ACCESS_BYTES = 168,
        LOOP_BYTES = 96,
        BRANCH_BYTES = 48
    };
    uint32_t bytes = 0;

    for (unsigned i = 0; models && path && i < path->instr_count; i++) {
        const struct xtrace_op *op = path->instrs[i].insn->op;

        if (models->settings->caches)
            bytes += FETCH_BYTES + LOOP_BYTES * op->repeats +
                     ACCESS_BYTES * (op_has_lanes(op) ? op->memory->lanes : op->memory_count);
        if (models->settings->branches &&
            (op_is_conditional_branch(op) || op_needs_target_prediction(op)))
            bytes += BRANCH_BYTES;
    }
    return bytes ? FRAME_BYTES + bytes : 0;
}

static uint32_t plan_models(struct translator *translator, struct fragment *fragment,
                            struct fragment_plan *plan)
{
    (void)plan;
    return most_bytes_for(translator->sink->inline_models, fragment->path);
}

static uint32_t plan_exit_models(struct translator *translator, struct exit *exit)
{
    return most_bytes_for(translator->sink->inline_models, exit->path);
}

static struct model_code *create_code(struct emitter *emitter, struct exit *exit,
                                      const struct model_work *work)
{
    struct translator *translator = emitter->translator;
    size_t most_effects =
        2 + 4 * work->check_count +
        EFFECTS_PER_BRANCH * (work->steps.direction_count + work->steps.target_count);
    struct model_code *code =
        pool_take(&translator->pool, sizeof *code + most_effects * sizeof *code->effects);

    zone_reserve(&translator->arena.aside, plan_exit_models(translator, exit));
    code->exit = exit;
    code->start = emitter->out->at;
    code->aside_start = translator->arena.aside.at;
    return code;
}

static void run_models(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    struct translator *translator = emitter->translator;
    struct model_writer writer = {.translator = translator,
                                  .models = translator->sink->inline_models,
                                  .out = emitter->out,
                                  .aside = &translator->arena.aside};
    struct model_work work;

    (void)onward;
    model_work_plan(&work, &writer.models->checks, writer.models->settings, exit->path);
    writer.work = &work;
    emit_restore(emitter, ~MODEL_REGISTERS);
    emit_spill(emitter, MODEL_REGISTERS & ~(work.check_count ? 0 : BIT(RCX)));
    emitter->state.model_code = writer.code = create_code(emitter, exit, &work);
    emit_state(emitter, STATE_MODELLING);
    zone_add_state(writer.aside, emitter->state);
    write_work(&writer, &work);
    if (exit->kind == EXIT_INDIRECT)
        x86_load_at(
            writer.out, R11,
            model_slot(STACKED_FLAGS + 1, VALUE_SLOT(exit->path->instrs[exit->done - 1].target)),
            WORD);
    emit_restore(emitter, BIT(RSP));
    emitter->state.exit = exit;
    assert(writer.out->at - writer.code->start <= plan_exit_models(translator, exit));
}

static void ask_if_reports_fill_ring(struct emitter *emitter, struct exit *exit)
{
    if (emitter->translator->sink->inline_models->settings->caches)
        record_ask_if_ring_is_full(emitter, exit);
}

const struct instrumentation model_instrumentation = {
    .plan = plan_models,
    .plan_exit = plan_exit_models,
    .at_exit = run_models,
    .after_exit = ask_if_reports_fill_ring,
};
