#include "engine/cache/runtime/ring.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/model_state.h"
#include "engine/cache/translate/record_times.h"
#include "engine/task/path_log.h"

// A full block may cost a stop, so blocks are large; but not where many threads would each have
// two.
enum { MOST_WITH_LARGE_BLOCKS = 16 };

static uint32_t start_of(unsigned block)
{
    return SLOT(blocks) + block * sizeof *((struct context_memory *)NULL)->blocks;
}

static void start_block(struct thread_context *context, unsigned block)
{
    bool *is_past = &context->memory->is_past_block[start_of(block) / RING_SECTOR_BYTES];
    bool is_large = context->cache->run->threads.count <= MOST_WITH_LARGE_BLOCKS;

    is_past[1] = !is_large;
    is_past[RING_BLOCK_SECTORS] = true;
    context->block = block;
    context->memory->first_timed = context->memory->last_timed = 0;
    context->memory->head = context->taken = start_of(block);
}

void ring_init(struct thread_context *context)
{
    const struct path_log *log = &context->thread->path_log;

    context->memory->open_call = log->has_stepped_entry ? ANY_OPEN_CALLS : log->open_call;
    start_block(context, 0);
}

bool ring_is_full(const struct thread_context *context)
{
    return context->memory->is_past_block[(uint8_t)(context->memory->head / RING_SECTOR_BYTES)];
}

// The index in what is being taken of the word at a slot, kept within bounds.
static size_t index_of(const struct thread_context *context, uint32_t slot, size_t count)
{
    size_t index = slot > context->taken ? (slot - context->taken) / sizeof(uint64_t) : 0;

    return index < count ? index : count;
}

struct ring_records ring_take(struct thread_context *context)
{
    uint64_t head = __atomic_load_n(&context->memory->head, __ATOMIC_ACQUIRE);
    struct ring_records taken = {.words = (uint64_t *)((char *)context->memory + context->taken)};

    context->thread->path_log.open_call = context->memory->open_call;
    if (head > context->taken && head <= start_of(context->block + 1)) {
        taken.count = (head - context->taken) / sizeof *taken.words;
        taken.timed_from = index_of(context, context->memory->first_timed, taken.count);
        taken.timed_to =
            index_of(context, context->memory->last_timed + sizeof(uint64_t), taken.count);
        context->taken += taken.count * sizeof *taken.words;
    }
    return taken;
}

struct ring_records ring_collect(struct thread_context *context)
{
    struct context_memory *memory = context->memory;
    struct ring_records taken = ring_take(context);
    // At an exit that is not linked yet, the path record is still to be written.
    bool next_is_timed = memory->last_timed == memory->head;

    if (ring_is_full(context))
        start_block(context, !context->block);
    memory->first_timed = memory->last_timed = next_is_timed ? memory->head : 0;
    return taken;
}

void ring_deliver(struct thread_context *context, struct ring_records records)
{
    struct run *run = context->cache->run;

    if (!run->sink->inline_models) {
        path_log_convert_times(context->thread, records.words + records.timed_from,
                               records.words + records.timed_to, records.words + records.count);
        path_log_records(context->thread, records.words, records.count, false);
    } else if (records.count) {
        enum phase before = stats_switch(&run->stats, PHASE_COUNTING);

        model_state_take_reports(context, records.words, records.count);
        stats_switch(&run->stats, before);
    }
}
