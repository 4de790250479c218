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

// Here and below, `old` is NULL except in a diff, where it has the stacks and functions of `tree`.
static json_t *describe_figure(const struct call_tree *tree, const struct call_tree *old,
                               enum figure figure, size_t cost, const char *title)
{
    struct packed_counts counts = pack_figure(tree, figure, cost), old_counts = {0};

    if (old)
        old_counts = pack_figure(old, figure, cost);
    return page_series(title, &counts, old ? &old_counts : NULL);
}

static json_t *describe_costs(const struct call_tree *tree, const struct call_tree *old,
                              enum figure figure)
{
    json_t *costs = PAGE_PACK("[o]", describe_figure(tree, old, figure, 0, "instructions"));

    for (size_t i = 0; i < tree->columns.count; i++)
        page_append(costs, describe_figure(tree, old, figure, 1 + i, tree->columns.items[i].title));
    return costs;
}

static json_t *describe_functions(const struct call_tree *tree, const struct call_tree *old)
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
                     describe_figure(tree, old, FUNCTION_CALLS, 0, "calls"), "self",
                     describe_costs(tree, old, FUNCTION_SELF), "inclusive",
                     describe_costs(tree, old, FUNCTION_INCLUSIVE));
}

static json_t *describe_stacks(const struct call_tree *tree, const struct call_tree *old)
{
    struct packed_counts distances = {0}, frames = {0};

    for (uint32_t i = 0; i < tree->stacks.count; i++) {
        const struct stack_node *node = stack_tree_node(&tree->stacks, i);

        packed_counts_add(&distances, i - node->parent); // mostly 1, which deflates well
        packed_counts_add(&frames, node->frame);
    }
    return PAGE_PACK("{so so so so}", "parentDistances", packed_counts_take(&distances), "frames",
                     packed_counts_take(&frames), "calls",
                     describe_figure(tree, old, STACK_CALLS, 0, "calls"), "self",
                     describe_costs(tree, old, STACK_SELF));
}

static json_t *describe_tree(const struct call_tree *tree, const struct call_tree *old)
{
    return PAGE_PACK("{sb so so s[]}", "isFolded", tree->is_folded, "functions",
                     describe_functions(tree, old), "stacks", describe_stacks(tree, old),
                     "changedPaths");
}

json_t *page_calls(const struct call_tree *tree)
{
    return tree->present ? describe_tree(tree, NULL) : json_null();
}

json_t *page_call_changes(const struct call_diff *diff)
{
    if (!diff->present)
        return json_null();

    json_t *calls = describe_tree(&diff->trees[NEW], &diff->trees[OLD]);
    json_t *paths = json_object_get(calls, "changedPaths");

    for (size_t i = 0; i < diff->grew.count; i++)
        page_append(paths, json_integer(diff->grew.stacks[i]));
    for (size_t i = 0; i < diff->shrank.count; i++)
        page_append(paths, json_integer(diff->shrank.stacks[i]));
    return calls;
}
