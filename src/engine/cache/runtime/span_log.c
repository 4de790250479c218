#include "engine/cache/runtime/span_log.h"

#include <string.h>

#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/translate/span_checks.h"
#include "target/tracee.h"

// A bit of a context's `filter_parts` stands for so many entries. The rest take no memory.
enum { PART_ENTRIES = FILTER_ENTRIES / 64 };

static struct span_memory *memory_of(const struct thread_context *context)
{
    return (struct span_memory *)((char *)context->memory + SPAN_MEMORY_SLOT);
}

static size_t entry_number(uint64_t address)
{
    return (address >> SPAN_LINE_BITS) % FILTER_ENTRIES;
}

static void deliver(struct thread_context *context, const line_span *spans, size_t count)
{
    struct run *run = context->cache->run;

    if (!count)
        return;

    enum phase before = stats_switch(&run->stats, PHASE_COUNTING);
    for (size_t i = 0; i < count; i++)
        context->filter_parts |= UINT64_C(1) << entry_number(span_address(spans[i])) / PART_ENTRIES;
    run->sink->spans(run->sink->user, context->thread->record, spans, count);
    stats_switch(&run->stats, before);
}

void span_log_deliver(struct thread_context *context)
{
    const struct span_memory *memory = memory_of(context);
    uint64_t logged = __atomic_load_n(&memory->logged, __ATOMIC_ACQUIRE),
             first = context->spans_taken;

    if (logged <= first || logged > LOGGED_SPANS)
        return;
    context->spans_taken = logged;
    deliver(context, memory->log + first, logged - first);
}

// Empties the entries that let some line of the range pass.
static void forget_range(struct thread_context *context, uint64_t start, uint64_t end)
{
    uint64_t *filter = memory_of(context)->filter;
    uint64_t lowest = start - SPAN_MOST_BYTES, size = end - lowest;
    uint64_t lines = size / SPAN_MOST_BYTES + 1, first = entry_number(lowest);

    for (uint64_t left = context->filter_parts; left; left &= left - 1) {
        size_t part = __builtin_ctzll(left) * (size_t)PART_ENTRIES;
        bool is_empty = true;

        if ((part + PART_ENTRIES - 1 - first) % FILTER_ENTRIES >= lines + PART_ENTRIES)
            continue;
        for (uint64_t *entry = filter + part; entry < filter + part + PART_ENTRIES; entry++) {
            uint64_t value = __atomic_load_n(entry, __ATOMIC_RELAXED);

            if (value == EMPTY_ENTRY || (!value && entry > filter + 1))
                continue;
            if (value - lowest < size)
                __atomic_store_n(entry, EMPTY_ENTRY, __ATOMIC_RELAXED);
            else
                is_empty = false;
        }
        if (is_empty)
            context->filter_parts &= ~(left & -left);
    }
}

void span_log_begin(struct thread_context *context)
{
    uint64_t *filter = memory_of(context)->filter;

    for (; context->filter_parts; context->filter_parts &= context->filter_parts - 1)
        memset(filter + __builtin_ctzll(context->filter_parts) * (size_t)PART_ENTRIES, 0,
               PART_ENTRIES * sizeof *filter);
    filter[0] = filter[1] = EMPTY_ENTRY;
    memory_of(context)->logged = context->spans_taken = 0;
}

// An entry that a running thread is just making may be missed here. Its span is then logged after
// this call, and so counts for the new area.
void span_log_forget(struct cache *cache, uint64_t start, uint64_t end)
{
    if (!cache || !cache->run->sink->spans)
        return;
    ARRAY_FOR_EACH(context, cache->contexts.all) {
        if (!(*context)->thread)
            continue;
        span_log_deliver(*context);
        forget_range(*context, start, end);
    }
}

// In the routine, the thread is as good as at the end of the check that has missed.
static struct state_entry leave_routine(struct thread *thread, struct state_entry state)
{
    const struct span_memory *memory = memory_of(thread->context);
    const struct arena *arena = &thread->context->cache->translator.arena;
    const struct state_entry *caller =
        arena_find_state(arena, arena->address + span_address(memory->caller) - 1);

    for (unsigned reg = 0; state.done && reg < SPAN_ROUTINE_REGISTERS; reg++)
        *registers_general(&thread->regs, reg) = memory->routine_spilled[reg];
    return caller ? *caller : state;
}

struct state_entry span_log_stop(struct thread *thread, struct state_entry state)
{
    struct thread_context *context = thread->context;

    span_log_deliver(context);
    memory_of(context)->logged = context->spans_taken = 0;
    return state.kind == STATE_FILTERING && !state.exit ? leave_routine(thread, state) : state;
}

static uint64_t value_of_term(struct thread *thread, unsigned term)
{
    if (term >= FIRST_SAVED_TERM)
        return memory_of(thread->context)->saved_terms[term - FIRST_SAVED_TERM];
    return term == TERM_NONE ? 0 : *registers_general(&thread->regs, term);
}

// Returns how many it has put at `made`: 1, or 0 if a mask has left all out.
static size_t make_span(struct thread *thread, const struct span_formula *span, line_span *made)
{
    uint64_t address = span->offset + value_of_term(thread, span->base) +
                       value_of_term(thread, span->index) * span->scale +
                       (span->uses_fs ? thread->context->memory->fs_base : 0);
    uint64_t parts = span->part_size ? value_of_term(thread, span->parts) : 1;
    unsigned part_size = span->part_size ? span->part_size : span->size;

    if (!parts)
        return 0;

    unsigned first = __builtin_ctzll(parts), end = 64 - __builtin_clzll(parts);
    *made = span_make(address + (uint64_t)first * part_size, (end - first) * part_size);
    return 1;
}

void span_log_unchecked(struct thread *thread, const struct fragment *fragment, unsigned done)
{
    line_span spans[MOST_SPANS];
    struct span_list list;
    size_t count = 0;

    if (!thread->process->run->sink->spans)
        return;
    span_list_init(&list, fragment, done);
    for (const struct span_formula *span = list.spans; span < list.spans + list.count; span++) {
        if (!span->is_checked)
            count += make_span(thread, span, &spans[count]);
    }
    deliver(thread->context, spans, count);
}
