#include "engine/cache/runtime/model_state.h"

#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/settle.h"
#include "engine/cache/translate/model_code.h"
#include "engine/cache/translate/model_list.h"
#include "engine/cache/translate/model_routines.h"

static struct inline_models *models_of(const struct thread_context *context)
{
    return context->cache->run->sink->inline_models;
}

static struct simulator *simulator_of(const struct thread_context *context)
{
    return models_of(context)->simulator_for(context->cache->run->sink->user,
                                             context->thread->record);
}

void model_state_move_in(struct thread_context *context)
{
    struct context_memory *memory = context->memory;

    if (!models_of(context))
        return;
    memory->model_stack_end = context->address + SLOT(model_stack) + sizeof memory->model_stack;
    core_model_move_front(simulator_of(context)->core, models_of(context)->settings,
                          (struct core_front *)((char *)memory + CONTEXT_FRONT_SLOT), HINT_BIAS);
}

void model_state_move_out(struct thread_context *context)
{
    if (models_of(context))
        core_model_move_front(simulator_of(context)->core, models_of(context)->settings, NULL, 0);
}

static void deliver_counted_misses(const struct sink *sink)
{
    struct inline_models *models = sink->inline_models;
    struct miss_counts *counts = &models->checks.misses;

    while (counts->raised.count) {
        struct miss_count *raised =
            &counts->all.items[counts->raised.items[--counts->raised.count]];

        models->take_misses(sink->user, models->counted, raised->miss, raised->count);
        raised->count = 0;
    }
}

void model_state_take_reports(struct thread_context *context, const uint64_t *words, size_t count)
{
    struct inline_models *models = models_of(context);

    if (models->counted != context->thread->record)
        deliver_counted_misses(context->cache->run->sink);
    models->counted = context->thread->record;
    check_table_take_reports(&models->checks, &simulator_of(context)->core->last,
                             (const struct miss_report *)words,
                             count * sizeof *words / sizeof(struct miss_report));
}

// Goes through an exit's effects in their order.
struct finisher {
    struct thread_context *context;
    struct simulator *simulator;
    const struct model_work *work;
    unsigned made;   // how many of those to come the thread has made itself
    bool is_filling; // the last of those is a check that has reported, and may have yet to fill its
                     // ways
};

static bool is_left_to_us(struct finisher *finisher)
{
    if (!finisher->made)
        return true;
    finisher->made--;
    return false;
}

// The steps of some consecutive checks.
static struct model_steps steps_of(const struct finisher *finisher,
                                   const struct cache_check *checks, unsigned count)
{
    const struct model_steps *all = &finisher->work->steps;

    return (struct model_steps){.cache_count = checks[count - 1].first_step +
                                               checks[count - 1].step_count - checks->first_step,
                                .caches = all->caches + checks->first_step,
                                .instrs = all->instrs};
}

// `first` and `end` matter for a string instruction, as its rounds.
static void run_checks(const struct finisher *finisher, const struct cache_check *checks,
                       unsigned count, uint64_t first, uint64_t end)
{
    const struct path_instr *instr = &finisher->work->steps.instrs[checks->range.instr];
    const uint64_t *values = finisher->context->memory->values;
    struct model_steps steps = steps_of(finisher, checks, count);

    if (checks->kind == CHECK_ROUND || checks->kind == CHECK_LANE)
        simulator_run_work(finisher->simulator, &steps, values,
                           &(struct work_span){instr, first, end, false}, true);
    else
        simulator_run(finisher->simulator, &steps, values, true);
}

static void finish_check(struct finisher *finisher, const struct cache_check *check, uint64_t round)
{
    const struct cache_step *range = &check->range;
    uint64_t address =
        cache_step_address(range, finisher->context->memory->values) + round * range->size;

    if (is_left_to_us(finisher))
        run_checks(finisher, check, 1, round, round + 1);
    else if (!finisher->made && finisher->is_filling)
        first_level_misses(finisher->simulator->core, range->level, address, range->size);
    finisher->is_filling &= finisher->made > 0;
}

static void finish_rounds(struct finisher *finisher, const struct cache_check *checks,
                          unsigned count)
{
    const struct context_memory *memory = finisher->context->memory;
    uint64_t end = memory->values[finisher->work->steps.instrs[checks->range.instr].work];
    uint64_t round = is_left_to_us(finisher) ? 0 : memory->model_moved / checks->range.size;

    if (finisher->made > count) { // it is between two rounds, or past the last
        finisher->made -= count + 1;
    } else if (round < end) {
        for (unsigned i = 0; i < count; i++)
            finish_check(finisher, &checks[i], round);
        round++;
    }
    if (is_left_to_us(finisher))
        run_checks(finisher, checks, count, round, end);
}

static void finish_checks(struct finisher *finisher)
{
    const struct model_work *work = finisher->work;

    for (unsigned i = 0; i < work->check_count;) {
        unsigned count = model_work_round_checks(work, i);

        if (count)
            finish_rounds(finisher, &work->checks[i], count);
        else
            finish_check(finisher, &work->checks[i], 0);
        i += count ? count : 1;
    }
}

static void count_miss(struct thread_context *context, uintptr_t miss)
{
    context->memory->count_slots[model_code_miss_slot(&context->cache->translator, miss)]++;
}

static void finish_directions(struct finisher *finisher, const struct model_steps *steps)
{
    struct predictors *predictors = &finisher->simulator->core->front->predictors;
    unsigned history = predictors_history(predictors);

    for (unsigned i = 0; i < steps->direction_count; i++) {
        const struct direction_step *step = &steps->directions[i];
        bool counts = is_left_to_us(finisher), learns = is_left_to_us(finisher);

        if (!learns)
            history = history_after(history, step->taken);
        else if (predictors_miss_direction(predictors, &history, step->row, step->taken) && counts)
            count_miss(finisher->context, step->miss);
    }
    if (is_left_to_us(finisher))
        predictors->history = history;
}

static void finish_targets(struct finisher *finisher, const struct model_steps *steps)
{
    struct context_memory *memory = finisher->context->memory;

    for (unsigned i = 0; i < steps->target_count; i++) {
        const struct target_step *step = &steps->targets[i];
        bool counts = is_left_to_us(finisher), learns = is_left_to_us(finisher);

        if (learns &&
            predictors_miss_target(&finisher->simulator->core->front->predictors, step->row,
                                   memory->values[step->word]) &&
            counts)
            count_miss(finisher->context, step->miss);
    }
}

// Where a thread has stopped in the models' code.
struct model_stop {
    struct state_entry state; // of the exit's own code, with all that the routines have spilled
    uint64_t address;         // in that code
    unsigned list_progress;   // if it is in the routine for lists
    bool is_filling;          // see struct finisher
};

// In a routine, the thread is as good as at the call that the stack names, or `is_past` it.
static void go_to_caller(struct model_stop *stop, const struct thread_context *context,
                         unsigned stacked, bool is_past)
{
    uint16_t spilled = stop->state.spilled;

    stop->address = context->memory->model_stack[stacked] - !is_past;

    const struct state_entry *caller =
        arena_find_state(&context->cache->translator.arena, stop->address);
    if (caller && (caller->kind == STATE_MODELLING || caller->kind == STATE_CHECKING))
        stop->state = *caller;
    stop->state.spilled |= spilled;
}

static void finish_effects(struct thread *thread, const struct model_stop *stop)
{
    struct thread_context *context = thread->context;
    const struct model_code *code = stop->state.model_code;
    uint64_t arena = context->cache->translator.arena.address;
    struct model_work work;
    struct finisher finisher = {context, simulator_of(context), &work,
                                .is_filling = stop->is_filling};

    model_code_plan(&work, models_of(context), code->exit);
    finisher.made = stop->list_progress
                        ? model_list_effects_made(&work, stop->list_progress,
                                                  thread->regs.r8 - arena - code->list)
                        : model_code_effects_made(code, stop->address - arena);
    if (!is_left_to_us(&finisher))
        settle_flags(&thread->regs, context->memory->before);
    finish_checks(&finisher);
    finish_directions(&finisher, &work.steps);
    finish_targets(&finisher, &work.steps);
}

struct state_entry model_state_finish(struct thread *thread, struct state_entry state)
{
    struct model_stop stop = {state, .address = thread->regs.rip};

    if (state.kind == STATE_CHECKING && !(state.done & PROGRESS_IN_LIST)) {
        stop.is_filling = state.done;
        go_to_caller(&stop, thread->context, STACKED_CHECK_RETURN, stop.is_filling);
    }
    if (stop.state.kind == STATE_CHECKING) {
        stop.list_progress = stop.state.done;
        go_to_caller(&stop, thread->context, STACKED_LIST_RETURN, false);
    }
    if (stop.state.kind != STATE_MODELLING)
        return state;
    finish_effects(thread, &stop);

    state = stop.state;
    state.kind = STATE_LEAVING;
    state.exit = state.model_code->exit;
    state.committed |= 1U << INSTRUMENT_MODELS;
    if (state.exit->kind == EXIT_INDIRECT)
        thread->regs.r11 =
            thread->context->memory
                ->values[state.exit->from->path->instrs[state.exit->done - 1].target];
    return state;
}

void model_state_tally(struct thread_context *context)
{
    if (models_of(context))
        deliver_counted_misses(context->cache->run->sink);
    MAP_FOR_EACH(entry, &context->cache->translator.miss_slots) {
        uint64_t *count = &context->memory->count_slots[(uintptr_t)entry->value];

        if (!*count)
            continue;
        models_of(context)->take_misses(context->cache->run->sink->user, context->thread->record,
                                        entry->key, *count);
        *count = 0;
    }
}
