#include "report/saved/call_sums.h"

size_t calls_find_column(const struct call_tree *tree, const char *metric)
{
    for (size_t i = 0; i < tree->columns.count; i++) {
        if (tree->columns.items[i].metric == metric)
            return 1 + i;
    }
    return 0;
}

// `sources` has the place in `costs` of each sum's cost.
static void add_costs(uint64_t *sums, const uint64_t *costs, const size_t *sources, size_t width)
{
    for (size_t i = 0; i < width; i++)
        sums[i] += costs[sources[i]];
}

void calls_add(struct call_tree *sum, const struct call_tree *tree)
{
    size_t width = sum->stacks.width, *sources = xcalloc(width, sizeof *sources);
    uint32_t *frames = xcalloc(tree->functions.count, sizeof *frames);
    uint32_t *places = xcalloc(tree->stacks.count, sizeof *places);

    for (size_t i = 1; i < width; i++)
        sources[i] = calls_find_column(tree, sum->columns.items[i - 1].metric);
    for (size_t i = 0; i < tree->functions.count; i++) {
        const struct call_function *function = &tree->functions.items[i];

        frames[i] = call_tree_function(sum, function->name, function->module);

        struct call_function *total = &sum->functions.items[frames[i]];
        total->calls += function->calls;
        add_costs(total->self, function->self, sources, width);
        add_costs(total->inclusive, function->inclusive, sources, width);
    }
    for (uint32_t i = 1; i < tree->stacks.count; i++) {
        const struct stack_node *node = stack_tree_node(&tree->stacks, i);

        places[i] = stack_tree_child(&sum->stacks, places[node->parent], frames[node->frame]);

        struct stack_node *total = stack_tree_node(&sum->stacks, places[i]);
        total->calls += node->calls;
        add_costs(total->costs, node->costs, sources, width);
    }
    sum->is_folded |= tree->is_folded;
    free(places);
    free(frames);
    free(sources);
}

void calls_keep_columns(struct call_tree *tree, bool (*keeps)(const void *user, const char *metric),
                        const void *user)
{
    call_column_list kept = {0};
    struct call_tree narrower;

    ARRAY_FOR_EACH(column, tree->columns) {
        if (keeps(user, column->metric))
            ARRAY_PUSH(kept, *column);
    }
    if (kept.count < tree->columns.count) {
        call_tree_init(&narrower, &kept);
        calls_add(&narrower, tree);
        call_tree_finish(tree);
        *tree = narrower;
    }
    ARRAY_FINISH(kept);
}

void calls_fold_recursion(struct call_tree *tree)
{
    if (!tree->is_folded)
        stack_tree_refold(&tree->stacks, FOLD_RECURSION);
    tree->is_folded = true;
}

// Returns each function's index in `renamed`. An inclusive count is the largest of those joined.
static uint32_t *rename_functions(struct call_tree *renamed, const struct call_tree *tree,
                                  const struct function_name *names)
{
    uint32_t *frames = xcalloc(tree->functions.count, sizeof *frames);

    for (size_t i = 0; i < tree->functions.count; i++) {
        frames[i] = call_tree_function(renamed, names[i].name, names[i].module);

        const struct call_function *function = &tree->functions.items[i];
        struct call_function *joined = &renamed->functions.items[frames[i]];
        joined->calls += function->calls;
        for (size_t cost = 0; cost < tree->stacks.width; cost++) {
            joined->self[cost] += function->self[cost];
            if (function->inclusive[cost] > joined->inclusive[cost])
                joined->inclusive[cost] = function->inclusive[cost];
        }
    }
    return frames;
}

static void rename_stacks(struct call_tree *renamed, const struct stack_tree *stacks,
                          const uint32_t *frames)
{
    uint32_t *places = xcalloc(stacks->count, sizeof *places);

    for (uint32_t i = 1; i < stacks->count; i++) {
        const struct stack_node *node = stack_tree_node(stacks, i);
        uint32_t caller = stack_tree_node(stacks, node->parent)->frame, frame = frames[node->frame];
        bool is_within = node->parent && caller != node->frame && frames[caller] == frame;

        places[i] = is_within ? places[node->parent]
                              : stack_tree_child(&renamed->stacks, places[node->parent], frame);
        stack_tree_add(&renamed->stacks, places[i], node);
        if (is_within) {
            uint64_t *calls = &renamed->functions.items[frame].calls;

            stack_tree_node(&renamed->stacks, places[i])->calls -= node->calls;
            *calls -= node->calls < *calls ? node->calls : *calls;
        }
    }
    free(places);
}

// The inclusive counts of joined functions overlap where one lay under another, which only the
// stacks can tell.
static void raise_inclusive_counts(struct call_tree *tree)
{
    size_t width = tree->stacks.width;
    bool *is_outermost = stack_tree_outermost(&tree->stacks, tree->functions.count);
    uint64_t *inclusive = stack_tree_inclusive(&tree->stacks);
    uint64_t *sums = xcalloc(tree->functions.count, width * sizeof *sums);

    for (uint32_t i = 1; i < tree->stacks.count; i++) {
        uint32_t frame = stack_tree_node(&tree->stacks, i)->frame;
        uint64_t *stated = tree->functions.items[frame].inclusive, *sum = &sums[frame * width];

        for (size_t cost = 0; is_outermost[i] && cost < width; cost++) {
            sum[cost] += inclusive[i * width + cost];
            if (sum[cost] > stated[cost])
                stated[cost] = sum[cost];
        }
    }
    free(sums);
    free(inclusive);
    free(is_outermost);
}

bool calls_rename(struct call_tree *tree, const struct function_name *names)
{
    struct call_tree renamed;

    call_tree_init(&renamed, &tree->columns);
    renamed.is_folded = tree->is_folded;

    uint32_t *frames = rename_functions(&renamed, tree, names);
    bool joins = renamed.functions.count < tree->functions.count;
    rename_stacks(&renamed, &tree->stacks, frames);
    free(frames);
    call_tree_finish(tree);
    *tree = renamed;
    if (joins)
        raise_inclusive_counts(tree);
    return !(joins && tree->is_folded);
}
