#include "report/saved/call_diff.h"

#include "report/saved/call_sums.h"

// A path is worth naming if it has one part in this many of the change.
enum { LEAST_SHARE = 10 };

// Adds the functions and stacks without their figures.
static void add_outline(struct call_tree *outline, const struct call_tree *tree)
{
    uint32_t *frames = xcalloc(tree->functions.count, sizeof *frames);
    uint32_t *places = xcalloc(tree->stacks.count, sizeof *places);

    for (size_t i = 0; i < tree->functions.count; i++)
        frames[i] = call_tree_function(outline, tree->functions.items[i].name,
                                       tree->functions.items[i].module);
    for (uint32_t i = 1; i < tree->stacks.count; i++) {
        const struct stack_node *node = stack_tree_node(&tree->stacks, i);

        places[i] = stack_tree_child(&outline->stacks, places[node->parent], frames[node->frame]);
    }
    free(places);
    free(frames);
}

struct path_search {
    const struct call_diff *diff;
    enum side larger; // NEW to find what grew
    struct stack_links links;
    bool *is_outermost;
    bool *is_taken; // it lies above or under a stack that has been found
};

static uint64_t gain_of(const struct path_search *search, uint32_t stack)
{
    uint64_t more = call_diff_inclusive(search->diff, search->larger, stack),
             less = call_diff_inclusive(search->diff, !search->larger, stack);

    return more > less ? more - less : 0;
}

// EMPTY_STACK if no free stack has gained.
static uint32_t greatest_gainer(const struct path_search *search)
{
    uint32_t best = EMPTY_STACK;
    uint64_t most = 0;

    for (uint32_t i = 1; i < search->diff->trees[NEW].stacks.count; i++) {
        if (!search->is_taken[i] && gain_of(search, i) > most)
            most = gain_of(search, best = i);
    }
    return best;
}

// Goes down while one callee has more than half of the gain. It does not end within a recursion,
// where one level says no more than the next.
static uint32_t narrow_down(const struct path_search *search, uint32_t start)
{
    uint32_t end = start;

    for (uint32_t at = start; at;) {
        uint32_t child = search->links.first_child[at];
        uint64_t most = gain_of(search, start) / 2;

        if (search->is_outermost[at])
            end = at;
        for (at = EMPTY_STACK; child; child = search->links.next_sibling[child]) {
            if (gain_of(search, child) > most)
                most = gain_of(search, at = child);
        }
    }
    return end;
}

// Whether nearly all of its gain is in one function, which several of its callees lead to.
static bool has_shared_cause(const struct path_search *search, uint32_t stack)
{
    const struct stack_tree *stacks = &search->diff->trees[NEW].stacks;
    uint64_t whole = gain_of(search, stack), explained = 0;
    uint32_t cause = 0, ways = 0;

    for (uint32_t child = search->links.first_child[stack]; child;
         child = search->links.next_sibling[child]) {
        if (!search->is_outermost[child] || gain_of(search, child) <= whole / LEAST_SHARE)
            continue;

        uint32_t function = stack_tree_node(stacks, narrow_down(search, child))->frame;
        if (ways++ && function != cause)
            return false;
        cause = function;
        explained += gain_of(search, child);
    }
    return ways > 1 && explained >= whole - whole / LEAST_SHARE;
}

static void take_above(struct path_search *search, uint32_t end)
{
    for (uint32_t at = end; at; at = stack_tree_node(&search->diff->trees[NEW].stacks, at)->parent)
        search->is_taken[at] = true;
}

static void take_under(struct path_search *search, uint32_t end)
{
    const struct stack_tree *stacks = &search->diff->trees[NEW].stacks;
    bool *is_under = xcalloc(stacks->count, sizeof *is_under);

    for (uint32_t i = end; i < stacks->count; i++) {
        is_under[i] = i == end || is_under[stack_tree_node(stacks, i)->parent];
        search->is_taken[i] |= is_under[i];
    }
    free(is_under);
}

static struct changed_paths find_paths(const struct call_diff *diff, enum side larger)
{
    const struct call_tree *tree = &diff->trees[NEW];
    struct path_search search = {
        diff, larger, .is_outermost = stack_tree_outermost(&tree->stacks, tree->functions.count),
        .is_taken = xcalloc(tree->stacks.count, sizeof *search.is_taken)};
    struct changed_paths paths = {0};
    // Code that only moved gains in one place what it loses in another. That must not drown out a
    // smaller change that shows in the total.
    uint64_t was = call_diff_inclusive(diff, OLD, EMPTY_STACK),
             is = call_diff_inclusive(diff, NEW, EMPTY_STACK);
    uint64_t scale = is > was ? is - was : was - is;
    bool needs_one = larger == NEW || is < was;

    stack_links_init(&search.links, &tree->stacks);
    for (uint32_t start; paths.count < MOST_CHANGED_PATHS && (start = greatest_gainer(&search));) {
        scale = scale ? scale : gain_of(&search, start);
        if ((paths.count || !needs_one) && gain_of(&search, start) < scale / LEAST_SHARE)
            break;

        uint32_t end = narrow_down(&search, start);

        take_above(&search, end);
        if (has_shared_cause(&search, end))
            continue; // with its callees, which are still free

        size_t place = paths.count++;
        for (; place && gain_of(&search, paths.stacks[place - 1]) < gain_of(&search, end); place--)
            paths.stacks[place] = paths.stacks[place - 1];
        paths.stacks[place] = end;
        take_under(&search, end);
    }
    stack_links_finish(&search.links);
    free(search.is_taken);
    free(search.is_outermost);
    return paths;
}

void call_diff_init(struct call_diff *diff, const struct call_tree *old,
                    const struct call_tree *new)
{
    *diff = (struct call_diff){.present = old->present && new->present};
    if (!diff->present)
        return;
    for (enum side side = OLD; side < SIDES; side++) {
        struct call_tree *tree = &diff->trees[side];

        call_tree_init(tree, &new->columns);
        add_outline(tree, new);
        add_outline(tree, old);
        calls_add(tree, side == OLD ? old : new);
        diff->inclusive[side] = stack_tree_inclusive(&tree->stacks);
    }
    diff->grew = find_paths(diff, NEW);
    diff->shrank = find_paths(diff, OLD);
}

void call_diff_finish(struct call_diff *diff)
{
    for (enum side side = OLD; side < SIDES; side++) {
        call_tree_finish(&diff->trees[side]);
        free(diff->inclusive[side]);
    }
}
