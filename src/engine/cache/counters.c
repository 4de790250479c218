#include "engine/cache/counters.h"

void counters_init(struct counters *counters)
{
    *counters = (struct counters){0};
    counters_add(counters, NULL); // NO_COUNTER
}

void counters_finish(struct counters *counters)
{
    ARRAY_FINISH(counters->owners);
}

bool counters_have_room(const struct counters *counters, unsigned count)
{
    // A new hot block may have to skip most of another.
    return counters->owners.count + count + (size_t)2 * COUNTER_BLOCK <= LANE_COUNTERS;
}

uint32_t counters_add(struct counters *counters, struct fragment *owner)
{
    ARRAY_PUSH(counters->owners, owner);
    return counters->owners.count - 1;
}

uint32_t counters_add_hot(struct counters *counters, struct fragment *owner)
{
    if (counters->next_hot % COUNTER_BLOCK == 0) {
        while (counters->owners.count % COUNTER_BLOCK)
            counters_add(counters, NULL);
        counters->next_hot = counters->owners.count;
        counters->is_hot_block[counters->next_hot / COUNTER_BLOCK] = true;
        for (unsigned i = 0; i < COUNTER_BLOCK; i++)
            counters_add(counters, NULL);
    }
    counters->owners.items[counters->next_hot] = owner;
    return counters->next_hot++;
}
