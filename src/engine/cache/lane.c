#include "engine/cache/lane.h"

// A machine has only some thousands of segments, so later ones hold several lanes.
enum { MOST_PER_SEGMENT = 32 };

static bool add_lanes(struct lanes *lanes, struct thread *thread)
{
    size_t count = lanes->all.count / 2 + 1;

    if (count > MOST_PER_SEGMENT)
        count = MOST_PER_SEGMENT;

    struct segment segment = {.theirs = lanes->lowest - count * LANE_BYTES,
                              .size = count * LANE_BYTES};
    if (!segment_attach(&segment, thread, 0))
        return false;
    lanes->lowest = segment.theirs;
    ARRAY_PUSH(lanes->segments, segment);
    for (size_t at = 0; at < segment.size; at += LANE_BYTES) {
        struct lane *lane = xcalloc(1, sizeof *lane);

        lane->memory = (struct lane_memory *)((char *)segment.ours + at);
        lane->address = segment.theirs + at;
        ARRAY_PUSH(lanes->all, lane);
        ARRAY_PUSH(lanes->free, lane);
    }
    return true;
}

// The first lane's tables are the ones that all others see.
static bool add_table(struct lanes *lanes, struct lane *lane, struct thread *thread)
{
    uint64_t address = lane->address + LANE_TABLE_SLOT;

    if (!lanes->table.size)
        lanes->table =
            (struct segment){(char *)lane->memory + LANE_TABLE_SLOT, address, LANE_TABLE_BYTES};
    lane->has_table =
        address == lanes->table.theirs || segment_repeat(&lanes->table, thread, address);
    return lane->has_table;
}

struct lane *lanes_take(struct lanes *lanes, struct thread *thread)
{
    if (!lanes->free.count && !add_lanes(lanes, thread))
        return NULL;

    struct lane *lane = lanes->free.items[lanes->free.count - 1];
    if (!lane->has_table && !add_table(lanes, lane, thread))
        return NULL;
    lanes->free.count--;
    lane->thread = thread;
    lane->memory->one = 1;
    return lane;
}

void lanes_give_back(struct lanes *lanes, struct lane *lane)
{
    lane->thread = NULL;
    ARRAY_PUSH(lanes->free, lane);
}

void lanes_finish(struct lanes *lanes)
{
    ARRAY_FOR_EACH(segment, lanes->segments)
        segment_finish(segment);
    ARRAY_FOR_EACH(lane, lanes->all)
        free(*lane);
    ARRAY_FINISH(lanes->segments);
    ARRAY_FINISH(lanes->all);
    ARRAY_FINISH(lanes->free);
}
