#include "engine/cache/runtime/ring.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/model_state.h"
#include "engine/task/path_log.h"

static uint32_t start_of(unsigned block)
{
    return SLOT(blocks) + block * 2 * RING_BLOCK_BYTES;
}

static void start_block(struct thread_context *context, unsigned block)
{
    context->block = block;
    context->memory->has_times = false;
    context->memory->head = context->taken = start_of(block);
}

void ring_init(struct thread_context *context)
{
    for (unsigned block = 0; block < 2; block++)
        context->memory->is_past_block[start_of(block) / RING_BLOCK_BYTES + 1] = true;
    start_block(context, 0);
}

bool ring_is_full(const struct thread_context *context)
{
    return context->memory->head >= start_of(context->block) + RING_BLOCK_BYTES;
}

struct ring_records ring_take(struct thread_context *context)
{
    uint64_t head = __atomic_load_n(&context->memory->head, __ATOMIC_ACQUIRE);
    struct ring_records taken = {(uint64_t *)((char *)context->memory + context->taken), 0,
                                 context->memory->has_times};

    if (head > context->taken && head <= start_of(context->block) + 2 * RING_BLOCK_BYTES) {
        taken.count = (head - context->taken) / sizeof *taken.words;
        context->taken += taken.count * sizeof *taken.words;
    }
    return taken;
}

struct ring_records ring_turn(struct thread_context *context)
{
    struct ring_records taken = ring_take(context);

    start_block(context, !context->block);
    return taken;
}

void ring_deliver(struct thread_context *context, struct ring_records records)
{
    struct run *run = context->cache->run;

    if (!run->sink->inline_models) {
        path_log_records(context->thread, records.words, records.count, records.has_times);
    } else if (records.count) {
        enum phase before = stats_switch(&run->stats, PHASE_COUNTING);

        model_state_take_reports(context, records.words, records.count);
        stats_switch(&run->stats, before);
    }
}
