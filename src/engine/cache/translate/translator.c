#include "engine/cache/translate/translator.h"

#include "engine/cache/translate/call_filter.h"
#include "engine/cache/translate/routines.h"
#include "engine/cache/translate/span_checks.h"

static void start_empty(struct translator *translator)
{
    arena_reset(&translator->arena);
    ARRAY_PUSH(translator->requests, NULL); // REQUEST_LOOKUP
    count_slots_init(&translator->count_slots);
    translator->count_slots.reserved = translator->sink->spans ? COUNT_SLOTS_FOR(struct span_memory)
                                       : translator->sink->call_sum
                                           ? COUNT_SLOTS_FOR(struct call_memory)
                                           : 0;
    translator->flushing = false;
    translator->live_instrs = translator->dead_instrs = translator->hot_instrs = 0;
}

static void drop_fragments(struct translator *translator)
{
    map_finish(&translator->fragments);
    map_finish(&translator->latest_leases);
    map_finish(&translator->miss_slots);
    pool_finish(&translator->pool);
    ARRAY_FINISH(translator->requests);
    count_slots_finish(&translator->count_slots);
}

void translator_init(struct translator *translator)
{
    routines_write(translator);
    span_routine_write(translator);
    start_empty(translator);
}

void translator_flush(struct translator *translator)
{
    drop_fragments(translator);
    start_empty(translator);
}

void translator_finish(struct translator *translator)
{
    drop_fragments(translator);
    arena_finish(&translator->arena);
}
