#include "report/html/page_calls.h"

#include "report/html/page_values.h"
#include "report/path_set.h"
#include "util/escape.h"

enum figure {
    STACK_CALLS,
    STACK_SELF,
    FUNCTION_CALLS,
    FUNCTION_SELF,
    FUNCTION_INCLUSIVE,
};

// One figure of every stack or function. Calls have no `cost`.
static struct packed_counts pack_figure(const struct call_tree *tree, enum figure figure,
                                        size_t cost)
{
    struct packed_counts counts = {0};

    if (figure == STACK_CALLS || figure == STACK_SELF) {
        for (uint32_t i = 0; i < tree->stacks.count; i++) {
            const struct stack_node *node = stack_tree_node(&tree->stacks, i);

            packed_counts_add(&counts, figure == STACK_CALLS ? node->calls : node->costs[cost]);
        }
        return counts;
    }
    ARRAY_FOR_EACH(function, tree->functions) {
        const uint64_t *costs = figure == FUNCTION_SELF ? function->self : function->inclusive;

        packed_counts_add(&counts, figure == FUNCTION_CALLS ? function->calls : costs[cost]);
    }
    return counts;
}

static json_t *describe_figure(const struct call_tree *tree, enum figure figure, size_t cost,
                               const char *title)
{
    struct packed_counts now = pack_figure(tree, figure, cost);

    return page_series(title, &now, NULL);
}

static json_t *describe_costs(const struct call_tree *tree, enum figure figure)
{
    json_t *costs = PAGE_PACK("[o]", describe_figure(tree, figure, 0, "instructions"));

    for (size_t i = 0; i < tree->columns.count; i++)
        page_append(costs, describe_figure(tree, figure, 1 + i, tree->columns.items[i].title));
    return costs;
}

static json_t *describe_functions(const struct call_tree *tree)
{
    json_t *names = must_have(json_array()), *modules = must_have(json_array());
    struct path_set paths = {0};

    ARRAY_FOR_EACH(function, tree->functions)
        path_set_add(&paths, function->module);
    ARRAY_FOR_EACH(function, tree->functions) {
        page_append(names, json_text(function->name));
        page_append(modules, json_text(path_set_shorten(&paths, function->module)));
    }
    path_set_finish(&paths);
    return PAGE_PACK("{so so so so so}", "names", names, "modules", modules, "calls",
                     describe_figure(tree, FUNCTION_CALLS, 0, "calls"), "self",
                     describe_costs(tree, FUNCTION_SELF), "inclusive",
                     describe_costs(tree, FUNCTION_INCLUSIVE));
}

static json_t *describe_stacks(const struct call_tree *tree)
{
    struct packed_counts distances = {0}, frames = {0};

    for (uint32_t i = 0; i < tree->stacks.count; i++) {
        const struct stack_node *node = stack_tree_node(&tree->stacks, i);

        packed_counts_add(&distances, i - node->parent); // mostly 1, which deflates well
        packed_counts_add(&frames, node->frame);
    }
    return PAGE_PACK("{so so so so}", "parentDistances", packed_counts_take(&distances), "frames",
                     packed_counts_take(&frames), "calls",
                     describe_figure(tree, STACK_CALLS, 0, "calls"), "self",
                     describe_costs(tree, STACK_SELF));
}

json_t *page_calls(const struct call_tree *tree)
{
    if (!tree->present)
        return json_null();
    return PAGE_PACK("{sb so so}", "isFolded", tree->is_folded, "functions",
                     describe_functions(tree), "stacks", describe_stacks(tree));
}
