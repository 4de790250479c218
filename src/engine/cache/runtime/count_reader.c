#include "engine/cache/runtime/count_reader.h"

#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/model_state.h"
#include "engine/cache/runtime/thread_context.h"
#include "engine/cache/translate/counting.h"
#include "engine/task/stats.h"
#include "engine/task/tally.h"
#include "engine/task/task.h"

static uint64_t take(struct thread_context *context, uint32_t count_slot)
{
    uint64_t value = count_slot == NO_COUNT_SLOT ? 0 : context->memory->count_slots[count_slot];

    if (value)
        context->memory->count_slots[count_slot] = 0;
    return value;
}

static void take_work(struct thread_context *context, const struct fragment_instr *instr,
                      struct xtrace_tally *tally)
{
    if (code_shape(instr->code)->kind == SHAPE_GATHER) {
        tally->lanes = take(context, instr->count_slot);
    } else if (code_shape(instr->code)->kind == SHAPE_PLAIN) {
        tally->active_lanes = take(context, instr->count_slot);
        tally->empty_masks = take(context, instr->count_slot + 1);
    } else {
        tally->rounds = take(context, instr->count_slot);
        tally->idle = take(context, instr->count_slot + 1);
    }
}

static void take_exits(struct thread_context *context, const struct fragment *fragment,
                       uint64_t *runs)
{
    inline_count_read(fragment, context->memory->count_slots, runs);
    for (unsigned i = 0; i < fragment->exit_count; i++) {
        const struct exit *exit = &fragment->exits[i];

        take(context, exit->count_slot);
        if (exit->count_slot != NO_COUNT_SLOT && exit_is_sampled(exit))
            take(context, exit->count_slot + 1);
    }
}

// Works backwards through the fragment, so that each instruction has the sum of the exits after it.
static void tally_fragment(struct thread_context *context, const struct fragment *fragment)
{
    unsigned index = fragment->exit_count;
    uint64_t runs[MOST_EXITS], onward = 0;

    for (unsigned i = 0; i < fragment->instr_count; i++)
        __builtin_prefetch(&fragment->instrs[i].code->template);
    take_exits(context, fragment, runs);
    for (unsigned done = fragment->instr_count; done > 0; done--) {
        const struct fragment_instr *instr = &fragment->instrs[done - 1];
        struct xtrace_tally tally = {.executions = onward, .taken = instr->taken ? onward : 0};

        for (; index && fragment->exits[index - 1].done == done; index--) {
            tally.executions += runs[index - 1];
            tally.taken += fragment->exits[index - 1].taken ? runs[index - 1] : 0;
        }
        if (instr->count_slot != NO_COUNT_SLOT && !instr_has(instr, INSTRUMENT_COUNT))
            take_work(context, instr, &tally);
        onward = tally.executions;
        if (translator_tallies(&context->cache->translator))
            tally_cached(context->thread, instr->code, &tally);
    }
}

void count_reader_tally_all(struct thread_context *context)
{
    const struct cache *cache = context->cache;
    enum phase before = stats_switch(&cache->run->stats, PHASE_COUNTING);

    budget_charge_counts(context->thread);
    context->charged = 0;

    for (size_t count_slot = NO_COUNT_SLOT + 1;
         count_slot < cache->translator.count_slots.owners.count; count_slot++) {
        if (context->memory->count_slots[count_slot] &&
            cache->translator.count_slots.owners.items[count_slot])
            tally_fragment(context, cache->translator.count_slots.owners.items[count_slot]);
    }
    tally_flush(context->thread);
    model_state_tally(context);
    stats_switch(&cache->run->stats, before);
}

void count_reader_leave(struct thread_context *context)
{
    const struct run *run = context->cache->run;

    if (run->sink->ignores_threads && !run->repeat)
        context->left_by = context->thread->record;
    else
        count_reader_tally_all(context);
}

void count_reader_tally_left(struct thread_context *context)
{
    if (!context->left_by)
        return;

    // Tallying needs no more of a thread than this.
    struct process process = {.run = context->cache->run};
    struct thread gone = {.process = &process, .record = context->left_by, .context = context};

    context->left_by = NULL;
    context->thread = &gone;
    count_reader_tally_all(context);
    context->thread = NULL;
}

void count_reader_undo_inline(struct thread_context *context, const struct fragment_instr *instr)
{
    if (instr_has(instr, INSTRUMENT_COUNT))
        context->memory->count_slots[instr->count_slot]--;
}

void count_reader_tally_part(struct thread *thread, const struct fragment *fragment, unsigned done,
                             bool taken)
{
    budget_charge_part(thread, fragment, done);
    for (unsigned i = 0; i < done && translator_tallies(&thread->context->cache->translator); i++) {
        const struct fragment_instr *instr = &fragment->instrs[i];
        struct xtrace_tally tally = {.executions = 1, .taken = i + 1 < done ? instr->taken : taken};

        count_reader_undo_inline(thread->context, instr);
        tally_cached(thread, instr->code, &tally);
    }
}

// The instructions up to the exit, less the ones that an inline count has counted for it already.
static int instrs_counted_by(const struct fragment *fragment, uint32_t count_slot)
{
    const struct exit *exit = fragment_exit_with(fragment, count_slot);

    if (!exit)
        return 0;

    const struct exit *upstream = inline_count_upstream(exit);
    return exit->done - (upstream ? upstream->done : 0);
}

uint64_t count_reader_estimate(const struct thread_context *context,
                               const struct xtrace_insn **where)
{
    const struct cache *cache = context->cache;
    uint64_t total = 0, most = 0;

    for (size_t count_slot = NO_COUNT_SLOT + 1;
         count_slot < cache->translator.count_slots.owners.count; count_slot++) {
        const struct fragment *fragment = cache->translator.count_slots.owners.items[count_slot];
        uint64_t count =
            __atomic_load_n(&context->memory->count_slots[count_slot], __ATOMIC_RELAXED);
        int instrs = count && fragment && translator_tallies(&cache->translator)
                         ? instrs_counted_by(fragment, count_slot)
                         : 0;

        total += count * instrs;
        if (instrs && count > most) {
            *where = code_insn(fragment->instrs[0].code);
            most = count;
        }
    }
    return total;
}
