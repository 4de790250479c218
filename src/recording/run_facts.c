#include "recording/run_facts.h"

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

void put_start(struct buffer *record, const struct report *report, uint64_t time)
{
    put_number(record, time);
    put_list(record, &report->command);
    put_list(record, &report->filters);
    put_list(record, &report->cpu_features);
}

uint64_t take_start(struct cursor *record, struct pool *pool, struct report *report)
{
    uint64_t time = take_number(record);

    take_list(record, pool, &report->command);
    take_list(record, pool, &report->filters);
    take_list(record, pool, &report->cpu_features);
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
}
