#include "recording/run_facts.h"
#include "tables/intern.h"

#include <assert.h>
#include <string.h>

static_assert(KILLED == 2, "recordings hold this number");

static void put_list(struct buffer *record, const string_list *list)
{
    put_number(record, list->count);
    ARRAY_FOR_EACH(text, *list)
        put_text(record, *text);
}

static void take_list(struct cursor *record, struct pool *pool, string_list *list)
{
    for (uint64_t left = take_number(record); left && !record->failed; left--)
        ARRAY_PUSH(*list, take_text(record, pool));
}

// An ordinary run's records end before the fields that these four handle.
static void put_conditions(struct buffer *record, const struct conditions *conditions)
{
    put_text(record, conditions->level);
    put_number(record, conditions->repeatable);
    put_number(record, conditions->seed);
}

static void take_conditions(struct cursor *record, struct pool *pool, struct conditions *conditions)
{
    conditions->level = intern(take_text(record, pool));
    conditions->repeatable = take_below(record, 2);
    conditions->seed = take_below(record, (uint64_t)INT64_MAX + 1);
}

static void put_exceptions(struct buffer *record, const struct conditions *conditions)
{
    put_number(record, conditions->beyond.count);
    ARRAY_FOR_EACH(beyond, conditions->beyond) {
        put_text(record, beyond->mnemonic);
        put_text(record, beyond->extension);
        put_text(record, beyond->function);
        put_text(record, beyond->module);
    }
    put_number(record, conditions->unfixed.count);
    ARRAY_FOR_EACH(what, conditions->unfixed)
        put_text(record, *what);
}

static void take_exceptions(struct cursor *record, struct pool *pool, struct conditions *conditions)
{
    for (uint64_t left = take_number(record); left && !record->failed; left--) {
        struct beyond beyond;

        beyond.mnemonic = take_text(record, pool);
        beyond.extension = take_text(record, pool);
        beyond.function = take_text(record, pool);
        beyond.module = take_text(record, pool);
        conditions_add_beyond(conditions, beyond);
    }
    for (uint64_t left = take_number(record); left && !record->failed; left--)
        conditions_add_unfixed(conditions, take_text(record, pool));
}

void put_start(struct buffer *record, const struct report *report, uint64_t time)
{
    put_number(record, time);
    put_list(record, &report->command);
    put_list(record, &report->filters);
    put_list(record, &report->cpu_features);
    if (report->conditions.level)
        put_conditions(record, &report->conditions);
}

uint64_t take_start(struct cursor *record, struct pool *pool, struct report *report)
{
    uint64_t time = take_number(record);

    take_list(record, pool, &report->command);
    take_list(record, pool, &report->filters);
    take_list(record, pool, &report->cpu_features);
    if (record->at < record->end)
        take_conditions(record, pool, &report->conditions);
    return time;
}

void put_end(struct buffer *record, const struct report *report)
{
    put_text(record, report->engine);
    put_number(record, report->complete);
    put_number(record, report->exit.how);
    put_number(record, report->exit.number);
    put_number(record, report->threads);
    put_number(record, report->processes);
    put_number(record, report->aslr);
    if (report->conditions.level)
        put_exceptions(record, &report->conditions);
}

void take_end(struct cursor *record, struct pool *pool, struct report *report)
{
    struct report ended = *report;

    ended.engine = take_text(record, pool);
    ended.complete = take_below(record, 2);
    ended.exit.how = take_below(record, KILLED + 1);
    ended.exit.number = take_below(record, UINT8_MAX + 1);
    ended.threads = take_below(record, UINT32_MAX);
    ended.processes = take_below(record, UINT32_MAX);
    ended.aslr = record->at < record->end && take_number(record) == 1;
    if (cursor_require(record, !ended.engine[strspn(ended.engine, "abcdefghijklmnopqrstuvwxyz")]))
        *report = ended;
    if (report->conditions.level && record->at < record->end)
        take_exceptions(record, pool, &report->conditions);
}
