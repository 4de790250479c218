#include "tables/call_tree.h"

#include <string.h>

#include <xtrace/counter.h>

#include "tables/intern.h"

void call_tree_init(struct call_tree *tree, const call_column_list *columns)
{
    *tree = (struct call_tree){.present = true};
    ARRAY_FOR_EACH(column, *columns)
        ARRAY_PUSH(tree->columns, *column);
    stack_tree_init(&tree->stacks, 1 + columns->count);
}

void call_tree_finish(struct call_tree *tree)
{
    ARRAY_FOR_EACH(function, tree->functions)
        free(function->self);
    ARRAY_FINISH(tree->functions);
    ARRAY_FINISH(tree->columns);
    stack_tree_finish(&tree->stacks);
    map_finish(&tree->by_name);
    *tree = (struct call_tree){0};
}

uint32_t call_tree_function(struct call_tree *tree, const char *name, const char *module)
{
    uint64_t name_number = xtrace_name(name), module_number = xtrace_name(module);
    uint64_t key = module_number << 32 | name_number;
    uintptr_t place = (uintptr_t)map_get(&tree->by_name, key); // the index + 1

    if (!place) {
        uint64_t *costs = xcalloc(2 * tree->stacks.width, sizeof *costs);

        ARRAY_PUSH(tree->functions,
                   (struct call_function){interned_text(name_number), interned_text(module_number),
                                          .self = costs, .inclusive = costs + tree->stacks.width});
        place = tree->functions.count;
        map_put(&tree->by_name, key, (void *)place);
    }
    return place - 1;
}

struct sorting {
    const struct call_tree *tree;
    uint64_t *inclusive; // by stack
};

static int compare_names(const struct call_function *one, const struct call_function *other)
{
    int order = strcmp(one->name, other->name);

    return order ? order : strcmp(one->module, other->module);
}

static int compare_functions(const void *left, const void *right, void *user)
{
    const struct call_function *functions = user;
    const struct call_function *one = &functions[*(const uint32_t *)left],
                               *other = &functions[*(const uint32_t *)right];

    if (one->inclusive[0] != other->inclusive[0])
        return one->inclusive[0] > other->inclusive[0] ? -1 : 1;
    return compare_names(one, other);
}

// Siblings come together.
static int compare_stacks(const void *left, const void *right, void *user)
{
    const struct sorting *sorting = user;
    const struct stack_tree *stacks = &sorting->tree->stacks;
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    const struct stack_node *one = stack_tree_node(stacks, first),
                            *other = stack_tree_node(stacks, second);
    uint64_t ones = sorting->inclusive[first * stacks->width],
             others = sorting->inclusive[second * stacks->width];

    if (one->parent != other->parent)
        return one->parent < other->parent ? -1 : 1;
    if (ones != others)
        return ones > others ? -1 : 1;
    return compare_names(&sorting->tree->functions.items[one->frame],
                         &sorting->tree->functions.items[other->frame]);
}

static bool has_figures(uint64_t calls, const uint64_t *costs, size_t width)
{
    for (size_t i = 0; i < width; i++)
        calls |= costs[i];
    return calls;
}

// Links the stacks that are to stay, in their order, and marks their functions in `is_used`.
static void link_in_order(struct stack_links *links, const struct call_tree *tree, bool *is_used)
{
    const struct stack_tree *stacks = &tree->stacks;
    struct sorting sorting = {tree, stack_tree_inclusive(stacks)};
    uint32_t *order = xcalloc(stacks->count, sizeof *order);
    bool *stays = xcalloc(stacks->count, sizeof *stays);
    size_t count = 0;

    for (uint32_t i = stacks->count; --i;) {
        const struct stack_node *node = stack_tree_node(stacks, i);

        if (stays[i] || has_figures(node->calls, node->costs, stacks->width)) {
            stays[node->parent] = is_used[node->frame] = true;
            order[count++] = i;
        }
    }
    qsort_r(order, count, sizeof *order, compare_stacks, &sorting);

    links->first_child = xcalloc(stacks->count, sizeof *links->first_child);
    links->next_sibling = xcalloc(stacks->count, sizeof *links->next_sibling);
    while (count--) {
        uint32_t *first = &links->first_child[stack_tree_node(stacks, order[count])->parent];

        links->next_sibling[order[count]] = *first;
        *first = order[count];
    }
    free(stays);
    free(order);
    free(sorting.inclusive);
}

// Returns each function's index in `sorted`.
static uint32_t *copy_functions(struct call_tree *sorted, const struct call_tree *tree,
                                const bool *is_used)
{
    size_t count = tree->functions.count, width = tree->stacks.width;
    uint32_t *order = xcalloc(count, sizeof *order), *places = xcalloc(count, sizeof *places);

    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_functions, tree->functions.items);
    for (size_t i = 0; i < count; i++) {
        const struct call_function *function = &tree->functions.items[order[i]];

        if (!is_used[order[i]] && !has_figures(function->calls, function->inclusive, width))
            continue;
        places[order[i]] = call_tree_function(sorted, function->name, function->module);

        struct call_function *copy = &sorted->functions.items[places[order[i]]];
        copy->calls = function->calls;
        memcpy(copy->self, function->self, width * sizeof *copy->self);
        memcpy(copy->inclusive, function->inclusive, width * sizeof *copy->inclusive);
    }
    free(order);
    return places;
}

void call_tree_sort(struct call_tree *tree)
{
    struct call_tree sorted;
    struct stack_links links;

    if (!tree->present)
        return;
    bool *is_used = xcalloc(tree->functions.count, sizeof *is_used);
    call_tree_init(&sorted, &tree->columns);
    sorted.is_folded = tree->is_folded;
    link_in_order(&links, tree, is_used);

    uint32_t *frames = copy_functions(&sorted, tree, is_used);
    uint32_t *places = xcalloc(tree->stacks.count, sizeof *places);
    for (uint32_t at = EMPTY_STACK; (at = stack_links_next(&links, &tree->stacks, at));) {
        const struct stack_node *node = stack_tree_node(&tree->stacks, at);

        places[at] = stack_tree_child(&sorted.stacks, places[node->parent], frames[node->frame]);
        stack_tree_add(&sorted.stacks, places[at], node);
    }
    free(places);
    free(frames);
    free(is_used);
    stack_links_finish(&links);
    call_tree_finish(tree);
    *tree = sorted;
}
