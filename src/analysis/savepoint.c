#include "analysis/savepoint.h"

enum action { SAVE, MEASURE, TAKE_BACK };

// Goes through costs, and the values for them in two lists.
struct cost_visit {
    enum action action;
    value_list *saved, *growth;
    size_t next;
};

static uint64_t *value_at(value_list *list, size_t index)
{
    while (list->count <= index)
        ARRAY_PUSH(*list, 0);
    return &list->items[index];
}

static void visit_costs(struct cost_visit *visit, uint64_t *costs, size_t count)
{
    for (size_t i = 0; i < count; i++, visit->next++) {
        if (visit->action == SAVE)
            *value_at(visit->saved, visit->next) = costs[i];
        else if (visit->action == MEASURE)
            *value_at(visit->growth, visit->next) +=
                costs[i] - *value_at(visit->saved, visit->next);
        else
            costs[i] -= *value_at(visit->growth, visit->next);
    }
}

// A site's executions come only with tallies, which are held back, so they are left out.
static void visit_all(struct savepoint *savepoint, enum action action, struct loose_costs *growth)
{
    headline_list headlines = headlines_of(&savepoint->report->counters, true);
    const struct stack_tree *stacks = savepoint->stacks;
    struct cost_visit of_sites = {action, &savepoint->saved.of_sites, .growth = &growth->of_sites};
    struct cost_visit of_stacks = {action, &savepoint->saved.of_stacks,
                                   .growth = &growth->of_stacks};

    ARRAY_FOR_EACH(site, savepoint->report->sites)
        visit_costs(&of_sites, (*site)->headlines, headlines.count);
    for (uint32_t index = 0; stacks && index < stacks->count; index++) {
        struct stack_node *node = stack_tree_node(stacks, index);

        visit_costs(&of_stacks, &node->calls, 1);
        visit_costs(&of_stacks, node->costs, stacks->width);
    }
    ARRAY_FINISH(headlines);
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
