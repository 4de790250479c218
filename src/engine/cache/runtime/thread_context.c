#include "engine/cache/runtime/thread_context.h"

// A machine has only some thousands of segments, so later ones hold several contexts.
enum { MOST_PER_SEGMENT = 32 };

static bool add_contexts(struct context_pool *contexts, struct thread *thread)
{
    size_t count = contexts->all.count / 2 + 1;

    if (count > MOST_PER_SEGMENT)
        count = MOST_PER_SEGMENT;

    struct segment segment = {.theirs = contexts->lowest - count * CONTEXT_BYTES,
                              .size = count * CONTEXT_BYTES};
    if (!segment_attach(&segment, thread, 0))
        return false;
    contexts->lowest = segment.theirs;
    ARRAY_PUSH(contexts->segments, segment);
    for (size_t at = 0; at < segment.size; at += CONTEXT_BYTES) {
        struct thread_context *context = xcalloc(1, sizeof *context);

        context->memory = (struct context_memory *)((char *)segment.ours + at);
        context->address = segment.theirs + at;
        ARRAY_PUSH(contexts->all, context);
        ARRAY_PUSH(contexts->free, context);
    }
    return true;
}

// The first context's tables are the ones that all others see.
static bool add_table(struct context_pool *contexts, struct thread_context *context,
                      struct thread *thread)
{
    uint64_t address = context->address + CONTEXT_TABLE_SLOT;

    if (!contexts->table.size)
        contexts->table = (struct segment){(char *)context->memory + CONTEXT_TABLE_SLOT, address,
                                           .size = CONTEXT_TABLE_BYTES};
    context->has_table =
        address == contexts->table.theirs || segment_repeat(&contexts->table, thread, address);
    return context->has_table;
}

struct thread_context *context_pool_take(struct context_pool *contexts, struct thread *thread)
{
    if (!contexts->free.count && !add_contexts(contexts, thread))
        return NULL;

    struct thread_context *context = contexts->free.items[contexts->free.count - 1];
    if (!context->has_table && !add_table(contexts, context, thread))
        return NULL;
    contexts->free.count--;
    context->thread = thread;
    context->left_by = NULL;
    context->memory->one = 1;
    return context;
}

void context_pool_give_back(struct context_pool *contexts, struct thread_context *context)
{
    context->thread = NULL;
    ARRAY_PUSH(contexts->free, context);
}

void context_pool_shrink(struct context_pool *contexts)
{
    while (contexts->segments.count > 1)
        segment_finish(&contexts->segments.items[--contexts->segments.count]);
    while (contexts->all.count > 1)
        free(contexts->all.items[--contexts->all.count]);
    contexts->free.items[0] = contexts->all.items[0];
    contexts->free.count = 1;
    contexts->lowest = contexts->segments.items[0].theirs;
}

void context_pool_finish(struct context_pool *contexts)
{
    ARRAY_FOR_EACH(segment, contexts->segments)
        segment_finish(segment);
    ARRAY_FOR_EACH(context, contexts->all)
        free(*context);
    ARRAY_FINISH(contexts->segments);
    ARRAY_FINISH(contexts->all);
    ARRAY_FINISH(contexts->free);
}
