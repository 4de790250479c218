#include "engine/cache/translate/count_slots.h"

#include "engine/cache/translate/fragment.h"

void count_slots_init(struct count_slots *count_slots)
{
    *count_slots = (struct count_slots){0};
    count_slots_add(count_slots, NULL); // NO_COUNT_SLOT
}

void count_slots_finish(struct count_slots *count_slots)
{
    ARRAY_FINISH(count_slots->owners);
}

bool count_slots_have_room(const struct count_slots *count_slots, unsigned count)
{
    // A new hot block may have to skip most of another.
    return count_slots->owners.count + count + (size_t)2 * COUNT_SLOT_BLOCK <=
           MOST_COUNT_SLOTS - count_slots->reserved;
}

uint32_t count_slots_add(struct count_slots *count_slots, struct fragment *owner)
{
    ARRAY_PUSH(count_slots->owners, owner);
    return count_slots->owners.count - 1;
}

uint32_t count_slots_add_hot(struct count_slots *count_slots, struct fragment *owner)
{
    if (count_slots->next_hot % COUNT_SLOT_BLOCK == 0) {
        while (count_slots->owners.count % COUNT_SLOT_BLOCK)
            count_slots_add(count_slots, NULL);
        count_slots->next_hot = count_slots->owners.count;
        count_slots->is_hot_block[count_slots->next_hot / COUNT_SLOT_BLOCK] = true;
        for (unsigned i = 0; i < COUNT_SLOT_BLOCK; i++)
            count_slots_add(count_slots, NULL);
    }
    count_slots->owners.items[count_slots->next_hot] = owner;
    return count_slots->next_hot++;
}
