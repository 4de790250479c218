#include "analysis/savepoint.h"

static size_t site_width(const struct report *report)
{
    headline_list headlines = headlines_of(&report->counters, true);
    size_t width = headlines.count;

    ARRAY_FINISH(headlines);
    return width;
}

// A site's executions come only with tallies, which are held back, so they need no copy.
void savepoint_take(struct savepoint *savepoint)
{
    const struct stack_tree *stacks = savepoint->stacks;
    size_t width = site_width(savepoint->report);

    savepoint->of_sites.count = savepoint->of_stacks.count = 0;
    ARRAY_FOR_EACH(site, savepoint->report->sites) {
        for (size_t i = 0; i < width; i++)
            ARRAY_PUSH(savepoint->of_sites, (*site)->headlines[i]);
    }
    for (uint32_t index = 0; stacks && index < stacks->count; index++) {
        const struct stack_node *node = stack_tree_node(stacks, index);

        ARRAY_PUSH(savepoint->of_stacks, node->calls);
        for (size_t i = 0; i < stacks->width; i++)
            ARRAY_PUSH(savepoint->of_stacks, node->costs[i]);
    }
}

// The next of `count` saved values, or 0 once they have run out.
static uint64_t next_value(const uint64_t *values, size_t count, size_t *next)
{
    return *next < count ? values[(*next)++] : 0;
}

void savepoint_restore(const struct savepoint *savepoint)
{
    const struct stack_tree *stacks = savepoint->stacks;
    size_t width = site_width(savepoint->report), next = 0;

    ARRAY_FOR_EACH(site, savepoint->report->sites) {
        for (size_t i = 0; i < width; i++)
            (*site)->headlines[i] =
                next_value(savepoint->of_sites.items, savepoint->of_sites.count, &next);
    }
    next = 0;
    for (uint32_t index = 0; stacks && index < stacks->count; index++) {
        struct stack_node *node = stack_tree_node(stacks, index);

        node->calls = next_value(savepoint->of_stacks.items, savepoint->of_stacks.count, &next);
        for (size_t i = 0; i < stacks->width; i++)
            node->costs[i] =
                next_value(savepoint->of_stacks.items, savepoint->of_stacks.count, &next);
    }
}

void savepoint_finish(struct savepoint *savepoint)
{
    ARRAY_FINISH(savepoint->of_sites);
    ARRAY_FINISH(savepoint->of_stacks);
}
