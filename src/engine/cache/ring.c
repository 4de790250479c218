#include "engine/cache/ring.h"

static uint32_t start_of(unsigned block)
{
    return SLOT(blocks) + block * 2 * RING_BLOCK_BYTES;
}

static void start_block(struct lane *lane, unsigned block)
{
    lane->block = block;
    lane->memory->has_times = false;
    lane->memory->head = lane->taken = start_of(block);
}

void ring_init(struct lane *lane)
{
    for (unsigned block = 0; block < 2; block++)
        lane->memory->is_past_block[start_of(block) / RING_BLOCK_BYTES + 1] = true;
    start_block(lane, 0);
}

bool ring_is_full(const struct lane *lane)
{
    return lane->memory->head >= start_of(lane->block) + RING_BLOCK_BYTES;
}

struct passages ring_take(struct lane *lane)
{
    uint64_t head = __atomic_load_n(&lane->memory->head, __ATOMIC_ACQUIRE);
    struct passages taken = {(uint64_t *)((char *)lane->memory + lane->taken), 0,
                             lane->memory->has_times};

    if (head > lane->taken && head <= start_of(lane->block) + 2 * RING_BLOCK_BYTES) {
        taken.count = (head - lane->taken) / sizeof *taken.words;
        lane->taken += taken.count * sizeof *taken.words;
    }
    return taken;
}

struct passages ring_turn(struct lane *lane)
{
    struct passages taken = ring_take(lane);

    start_block(lane, !lane->block);
    return taken;
}
