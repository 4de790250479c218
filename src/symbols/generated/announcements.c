#include "symbols/generated/announcements.h"

#include <stdbool.h>
#include <string.h>

enum { PAGE_SHIFT = 12, LARGE = 1 << 20 };

const struct announcement *announcements_add(struct announcements *all, struct announcement added,
                                             size_t name_length)
{
    struct announcement *kept = pool_take(&all->pool, sizeof *kept + name_length + 1);

    if (added.time > all->latest_time)
        all->latest_time = added.time;
    *kept = (struct announcement){added.start, added.size, all->latest_time,
                                  memcpy(kept + 1, added.name, name_length)};
    if (kept->size >= LARGE) {
        ARRAY_PUSH(all->large, kept);
        return kept;
    }

    uint64_t last = (kept->start + kept->size - 1) >> PAGE_SHIFT;
    for (uint64_t page = kept->start >> PAGE_SHIFT; kept->size && page <= last; page++) {
        announcement_list *list = map_get(&all->by_page, page);

        if (!list) {
            list = pool_take(&all->pool, sizeof *list);
            map_put(&all->by_page, page, list);
        }
        ARRAY_PUSH(*list, kept);
    }
    return kept;
}

static size_t count_up_to(const announcement_list *list, uint64_t time)
{
    size_t low = 0, high = list->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (list->items[middle]->time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Goes from a time on, forwards or backwards. `list` may be NULL.
static const struct announcement *search(const announcement_list *list, uint64_t address,
                                         uint64_t time, int step)
{
    if (!list)
        return NULL;
    for (size_t i = count_up_to(list, time) - (step < 0); i < list->count; i += step) {
        if (address - list->items[i]->start < list->items[i]->size)
            return list->items[i];
    }
    return NULL;
}

static const struct announcement *nearest(const struct announcements *all, uint64_t address,
                                          uint64_t time, int step)
{
    const struct announcement *small =
        search(map_get(&all->by_page, address >> PAGE_SHIFT), address, time, step);
    const struct announcement *large = search(&all->large, address, time, step);

    if (!small || !large)
        return small ? small : large;
    return (step < 0 ? large->time > small->time : large->time < small->time) ? large : small;
}

const struct announcement *announcements_before(const struct announcements *all, uint64_t address,
                                                uint64_t time)
{
    return nearest(all, address, time, -1);
}

const struct announcement *announcements_after(const struct announcements *all, uint64_t address,
                                               uint64_t time)
{
    return nearest(all, address, time, 1);
}
