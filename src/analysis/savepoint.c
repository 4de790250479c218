#include "analysis/savepoint.h"

#include <string.h>

enum action { SAVE, MEASURE, TAKE_BACK };

// Goes through costs, and the values for them. A program may ask for thousands of dumps, and each
// visits every call stack, so this has to be quick.
struct cost_visit {
    enum action action;
    uint64_t *saved, *growth; // the next of each
};

// Lengthens the list with zeros, if it is shorter.
static uint64_t *values_for(value_list *list, size_t count)
{
    if (list->count < count) {
        ARRAY_RESERVE(*list, count);
        memset(list->items + list->count, 0, (count - list->count) * sizeof *list->items);
        list->count = count;
    }
    return list->items;
}

static struct cost_visit begin_visit(enum action action, value_list *saved, value_list *growth,
                                     size_t count)
{
    return (struct cost_visit){action, values_for(saved, count),
                               action == SAVE ? NULL : values_for(growth, count)};
}

static inline void visit_costs(struct cost_visit *visit, uint64_t *costs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (visit->action == SAVE)
            *visit->saved++ = costs[i];
        else if (visit->action == MEASURE)
            *visit->growth++ += costs[i] - *visit->saved++;
        else
            costs[i] -= *visit->growth++;
    }
}

// A site's executions come only with tallies, which are held back, so they are left out.
static void visit_sites(struct savepoint *savepoint, enum action action, value_list *growth)
{
    const struct report *report = savepoint->report;
    headline_list headlines = headlines_of(&report->counters, true);
    struct cost_visit visit = begin_visit(action, &savepoint->saved.of_sites, growth,
                                          report->sites.count * headlines.count);

    for (size_t i = 0; headlines.count && i < report->sites.count; i++)
        visit_costs(&visit, report->sites.items[i]->headlines, headlines.count);
    ARRAY_FINISH(headlines);
}

static void visit_stacks(struct savepoint *savepoint, enum action action, value_list *growth)
{
    const struct stack_tree stacks = *savepoint->stacks;
    struct cost_visit visit =
        begin_visit(action, &savepoint->saved.of_stacks, growth, stacks.count * (1 + stacks.width));

    for (uint32_t index = 0; index < stacks.count; index++) {
        struct stack_node *node = stack_tree_node(&stacks, index);

        visit_costs(&visit, &node->calls, 1);
        visit_costs(&visit, node->costs, stacks.width);
    }
}

static void visit_all(struct savepoint *savepoint, enum action action, struct loose_costs *growth)
{
    visit_sites(savepoint, action, &growth->of_sites);
    if (savepoint->stacks)
        visit_stacks(savepoint, action, &growth->of_stacks);
}

void savepoint_take(struct savepoint *savepoint)
{
    savepoint->saved.of_sites.count = savepoint->saved.of_stacks.count = 0;
    visit_all(savepoint, SAVE, &(struct loose_costs){0});
}

void savepoint_measure(struct savepoint *savepoint, struct loose_costs *growth)
{
    visit_all(savepoint, MEASURE, growth);
}

void savepoint_take_back(struct savepoint *savepoint, struct loose_costs *growth)
{
    visit_all(savepoint, TAKE_BACK, growth);
}

void loose_costs_finish(struct loose_costs *costs)
{
    ARRAY_FINISH(costs->of_sites);
    ARRAY_FINISH(costs->of_stacks);
}
