#include "engine/cache/translate/model_code.h"

#include <assert.h>

#include "decode/idioms.h"
#include "decode/op.h"
#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/model_expansion.h"
#include "engine/cache/translate/model_list.h"
#include "models/conventions.h"

unsigned model_code_effects_made(const struct model_code *code, uint32_t place)
{
    // The two parts lie in different units.
    bool is_aside = place / UNIT_BYTES != code->start / UNIT_BYTES;
    uint32_t offset = place - (is_aside ? code->aside_start : code->start);
    unsigned made = 0;

    while (made < code->effect_count &&
           (is_aside ? code->effects[made].aside : code->effects[made].in_line) <= offset)
        made++;
    return code->list && made ? ALL_EFFECTS : made;
}

void model_code_plan(struct model_work *work, struct inline_models *models, const struct exit *exit)
{
    model_work_plan(work, &models->checks, models->settings, exit->from->path, exit->done,
                    exit->taken);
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

struct model_code *model_code_begin(struct emitter *emitter, struct exit *exit, uint16_t spilled,
                                    size_t most_effects)
{
    struct translator *translator = emitter->translator;
    struct model_code *code =
        pool_take(&translator->pool, sizeof *code + most_effects * sizeof *code->effects);

    emit_restore(emitter, ~spilled);
    emit_spill(emitter, spilled);
    code->exit = exit;
    code->start = emitter->out->at;
    code->aside_start = translator->arena.aside.at;
    emitter->state.model_code = code;
    emit_state(emitter, STATE_MODELLING);
    return code;
}

void model_code_note_effect(const struct emitter *emitter, struct model_code *code)
{
    code->effects[code->effect_count++] = (struct effect_places){
        emitter->out->at - code->start, emitter->translator->arena.aside.at - code->aside_start};
}

// Whether one of the program's registers still has a word of the path record at the exit, but for
// a known amount by which it has `moved`. rax does not count, since an index may take it.
static bool is_in_register(const struct emitter *emitter, const struct exit *exit,
                           const struct source *source, int64_t *moved)
{
    if (source->kind != SOURCE_REGISTER || (emitter->state.spilled | BIT(RAX)) & BIT(source->which))
        return false;
    *moved = 0;
    for (unsigned i = source->instr; i < exit->done; i++) {
        int64_t amount = 0;

        if (code_shape(exit->from->instrs[i].code)->written & BIT(source->which) &&
            !idiom_moves_by_constant(exit->from->path->instrs[i].insn->op, source->which, &amount))
            return false;
        *moved += amount;
    }
    return true;
}

// Returns a register for a term of a range, which may be `scratch`, and corrects the offset to
// suit.
static enum general load_term(struct emitter *emitter, const struct exit *exit,
                              const struct cache_step *range, unsigned term, enum general scratch,
                              uint64_t *offset)
{
    const struct source *source = &exit->from->path->sources[range->word[term]];
    int64_t moved;

    if (is_in_register(emitter, exit, source, &moved) &&
        x86_fits_32(*offset - moved * range->scale[term])) {
        *offset -= moved * range->scale[term];
        return source->which;
    }
    emit_spill(emitter, BIT(scratch));
    x86_load(emitter->out, scratch, VALUE_SLOT(range->word[term]));
    return scratch;
}

static void add_word(struct emitter *emitter, unsigned word)
{
    emit_spill(emitter, BIT(RAX));
    x86_load(emitter->out, RAX, VALUE_SLOT(word));
    x86_sum(emitter->out, R11, R11, RAX);
}

// The terms are a base, an index, which alone can have a scale above 1, and a segment's base.
void model_code_load_address(struct emitter *emitter, const struct exit *exit,
                             const struct cache_step *range, unsigned byte)
{
    struct x86_address sum = {.has_base = true, .base = R11, .scale = range->scale[1]};
    struct zone *out = emitter->out;
    uint64_t offset = range->offset + byte;

    if (range_is_fixed(range) || !x86_fits_32(offset)) {
        x86_set(out, R11, offset);
        offset = 0;
        if (range->scale[0])
            add_word(emitter, range->word[0]);
    } else if (range->scale[0]) {
        sum.base = load_term(emitter, exit, range, 0, R11, &offset);
    } else {
        sum.has_base = false;
    }
    if (range->scale[1])
        sum.index = load_term(emitter, exit, range, 1, RAX, &offset);
    sum.displacement = (int32_t)offset;
    if (!sum.has_base || sum.base != R11 || sum.scale || offset)
        x86_load_address(out, R11, sum);
    if (range->scale[2])
        add_word(emitter, range->word[2]);
}

uint32_t model_code_most_bytes(const struct inline_models *models, const struct xtrace_op *op)
{
    enum { FETCH_BYTES = 96, ACCESS_BYTES = 192, LOOP_BYTES = 128, BRANCH_BYTES = 56 };
    uint32_t bytes = 0;

    if (models->settings->caches)
        bytes += FETCH_BYTES + LOOP_BYTES * op->repeats +
                 ACCESS_BYTES * (op_has_lanes(op) ? op->memory->lanes : op->memory_count);
    if (models->settings->branches &&
        (op_is_conditional_branch(op) || op_needs_target_prediction(op)))
        bytes += BRANCH_BYTES;
    return bytes;
}

// For an exit's own code, and so for what lies aside too. 0 if the models have nothing to do there.
static uint32_t most_bytes_for(const struct inline_models *models, const struct path *path,
                               unsigned count)
{
    enum { FRAME_BYTES = 320 };
    uint32_t bytes = 0;

    for (unsigned i = 0; models && path && i < count; i++)
        bytes += model_code_most_bytes(models, path->instrs[i].insn->op);
    return bytes ? FRAME_BYTES + bytes : 0;
}

static uint32_t plan_models(struct translator *translator, struct fragment *fragment,
                            struct fragment_plan *plan)
{
    (void)plan;
    return most_bytes_for(translator->sink->inline_models, fragment->path, fragment->instr_count);
}

static uint32_t plan_exit_models(struct translator *translator, struct exit *exit)
{
    return most_bytes_for(translator->sink->inline_models, exit->from->path, exit->done);
}

static void run_models(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    struct translator *translator = emitter->translator;
    struct inline_models *models = translator->sink->inline_models;
    struct model_work work;

    (void)onward;
    model_code_plan(&work, models, exit);
    if (!exit->from->origin && model_list_suits(models->settings, exit->from->path, &work)) {
        model_list_emit(emitter, exit, &work);
    } else {
        zone_reserve(&translator->arena.aside, plan_exit_models(translator, exit));
        model_expansion_emit(emitter, exit, &work);
    }
    if (exit->kind == EXIT_INDIRECT)
        x86_load(emitter->out, R11, VALUE_SLOT(exit->from->path->instrs[exit->done - 1].target));
    emitter->state.exit = exit;
}

const struct instrumentation model_instrumentation = {
    .plan = plan_models,
    .plan_exit = plan_exit_models,
    .at_exit = run_models,
};
