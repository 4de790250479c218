#include "report/outline.h"

// What stays of a long chain. The first has the start-up code, and then main.
enum { FIRST_CHAIN_HEAD = 8, CHAIN_HEAD = 2, CHAIN_TAIL = 1, FEWEST_SKIPPED = 2 };

struct outline {
    const struct stack_tree *stacks;
    const uint64_t *inclusive;
};

static uint64_t size_of(const struct outline *outline, uint32_t stack)
{
    return outline->inclusive[stack * outline->stacks->width];
}

// Whether it has nine tenths of its caller's instructions.
static bool is_nearly_all(const struct outline *outline, uint32_t stack)
{
    uint64_t whole = size_of(outline, stack_tree_node(outline->stacks, stack)->parent);

    return whole - size_of(outline, stack) <= whole / 10 && size_of(outline, stack);
}

// In this order, a stack comes after its parent.
static int compare_sizes(const void *left, const void *right, void *user)
{
    uint32_t one = *(const uint32_t *)left, other = *(const uint32_t *)right;

    if (size_of(user, one) != size_of(user, other))
        return size_of(user, one) > size_of(user, other) ? -1 : 1;
    return one < other ? -1 : 1;
}

// For each stack, whether it is shown. The caller frees the result.
static bool *choose_stacks(struct outline *outline, size_t top)
{
    uint32_t count = outline->stacks->count, *order = xcalloc(count, sizeof *order);
    bool *is_shown = xcalloc(count, sizeof *is_shown);
    size_t counted = 0;

    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_sizes, outline);
    for (uint32_t i = 1; i < count; i++) {
        counted += !is_nearly_all(outline, order[i]);
        if (top && counted > top)
            break;
        is_shown[order[i]] = true;
    }
    free(order);
    return is_shown;
}

static outline_lines lay_out(const struct stack_tree *stacks, const bool *is_shown)
{
    struct fork {
        uint32_t level, children, last_child;
    } *forks = xcalloc(stacks->count, sizeof *forks);
    outline_lines lines = {0};

    for (uint32_t i = 1; i < stacks->count; i++) {
        if (is_shown[i]) {
            forks[stack_tree_node(stacks, i)->parent].children++;
            forks[stack_tree_node(stacks, i)->parent].last_child = i;
        }
    }
    for (uint32_t i = 1; i < stacks->count; i++) {
        const struct fork *above = &forks[stack_tree_node(stacks, i)->parent];

        if (!is_shown[i])
            continue;
        forks[i].level = above->level + (above->children > 1);
        ARRAY_PUSH(lines, (struct outline_line){.stack = i,
                                                .level = forks[i].level,
                                                .is_branch = above->children > 1,
                                                .has_sibling = above->last_child != i});
    }
    free(forks);
    return lines;
}

// A chain is a line and those after it that start no branch and have nearly all of the one before.
static void shorten_chains(const struct outline *outline, outline_lines *lines)
{
    size_t kept = 0;

    for (size_t first = 0, end; first < lines->count; first = end) {
        for (end = first + 1; end < lines->count; end++) {
            if (lines->items[end].is_branch || !is_nearly_all(outline, lines->items[end].stack))
                break;
        }
        for (size_t i = first; i < end; i++) {
            if (i == (first ? first + CHAIN_HEAD : FIRST_CHAIN_HEAD) &&
                end - i >= FEWEST_SKIPPED + CHAIN_TAIL) {
                lines->items[end - CHAIN_TAIL - 1].skipped = end - CHAIN_TAIL - i;
                i = end - CHAIN_TAIL - 1;
            }
            lines->items[kept++] = lines->items[i];
        }
    }
    lines->count = kept;
}

outline_lines outline_of(const struct stack_tree *stacks, const uint64_t *inclusive, size_t top)
{
    struct outline outline = {stacks, inclusive};
    bool *is_shown = choose_stacks(&outline, top);
    outline_lines lines = lay_out(stacks, is_shown);

    if (top)
        shorten_chains(&outline, &lines);
    free(is_shown);
    return lines;
}
