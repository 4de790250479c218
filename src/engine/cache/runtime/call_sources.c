#include "engine/cache/runtime/call_sources.h"

#include <string.h>

#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/ring.h"
#include "engine/cache/translate/call_filter.h"

static struct call_memory *memory_of(const struct thread_context *context)
{
    return (struct call_memory *)((char *)context->memory + CALL_MEMORY_SLOT);
}

static uint64_t open_at_sink(const struct thread_context *context)
{
    const struct sink *sink = context->cache->run->sink;

    return sink->open_call(sink->user, context->thread->record);
}

// NULL if the source is empty, or the program has overwritten it.
static const struct path *path_of_source(const struct thread_context *context,
                                         const struct call_source *source)
{
    const struct path_table *paths = &context->cache->run->sink->inventory->paths;
    uint64_t number = source->path - 1;
    const struct path *path = number < paths->count ? paths->items[number] : NULL;

    return path && path->words == ENTRY_WORDS && path->instrs->probes == PROBE_ENTRY ? path : NULL;
}

void call_sources_begin(struct thread_context *context)
{
    if (memory_of(context)->has_sources)
        memset(memory_of(context), 0, sizeof(struct call_memory));
}

void call_sources_enter(struct thread_context *context)
{
    memory_of(context)->hidden = 0;
    memory_of(context)->open = open_at_sink(context);
}

void call_sources_deliver(struct thread_context *context)
{
    const struct sink *sink = context->cache->run->sink;
    struct call_memory *memory = memory_of(context);

    for (size_t i = 0; memory->has_sources && i < CALL_SOURCES; i++) {
        struct call_source *source = &memory->sources[i];
        const struct path *path = source->count ? path_of_source(context, source) : NULL;

        if (!path)
            continue;
        sink->call_sum(sink->user, context->thread->record,
                       &(struct call_sum){path->instrs->insn, source->argument, source->caller,
                                          source->count});
        source->count = 0;
    }
}

static void show_hidden_entry(struct thread_context *context)
{
    const struct call_memory *memory = memory_of(context);
    uint64_t index = (memory->hidden - CALL_MEMORY_SLOT - offsetof(struct call_memory, sources)) /
                     sizeof *memory->sources;
    const struct path *path =
        index < CALL_SOURCES ? path_of_source(context, &memory->sources[index]) : NULL;

    if (!path || open_at_sink(context))
        return;

    uint64_t record[ENTRY_WORDS] = {[ENTRY_PATH] = path->number,
                                    [ENTRY_RSP] = memory->open,
                                    [ENTRY_ARGUMENT] = memory->sources[index].argument,
                                    [ENTRY_CALLER] = memory->sources[index].caller};
    const struct sink *sink = context->cache->run->sink;
    sink->records(sink->user, context->thread->record, record, ENTRY_WORDS, false);
}

void call_sources_stop(struct thread_context *context, const struct state_entry *state)
{
    struct call_memory *memory = memory_of(context);

    call_sources_deliver(context);
    if (state->kind != STATE_FILTERING || !(state->committed & 1U << INSTRUMENT_RECORD))
        show_hidden_entry(context);
    memory->open = memory->hidden = memory->is_crowded = 0;
}

bool call_sources_need_stop(const struct thread_context *context)
{
    const struct call_memory *memory = memory_of(context);

    return context->cache->run->sink->call_sum && ring_is_full(context) &&
           (memory->open == SEVERAL_CALLS || memory->is_crowded);
}
