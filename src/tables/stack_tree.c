#include "tables/stack_tree.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

// A node's children are listed from its `child` through their `sibling`. They were mostly made at
// about the same time, so a short list misses the CPU's caches less than a hash table does. Past
// LONGEST_LIST they all go into the table, and `child` becomes HASHED.
enum { FIRST_CAPACITY = 64, LONGEST_LIST = 12 };
#define HASHED UINT32_MAX

// The slot that has the node, or the empty one where it belongs.
static uint32_t *slot_of(const struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
    size_t mask = tree->slot_count - 1;

    for (size_t at = ((uint64_t)parent << 32 | frame) * 0x9e3779b97f4a7c15U >> __builtin_clzl(mask);
         ; at++) {
        uint32_t *slot = &tree->slots[at & mask];
        const struct stack_node *node = stack_tree_node(tree, *slot);

        if (!*slot || (node->parent == parent && node->frame == frame))
            return slot;
    }
}

static void grow_slots(struct stack_tree *tree)
{
    uint32_t *old = tree->slots;

    tree->slots = xcalloc(2 * tree->slot_count, sizeof *tree->slots);
    tree->slot_count *= 2;
    for (size_t i = 0; i < tree->slot_count / 2; i++) {
        const struct stack_node *node = stack_tree_node(tree, old[i]);

        if (old[i])
            *slot_of(tree, node->parent, node->frame) = old[i];
    }
    free(old);
}

static void hash_node(struct stack_tree *tree, uint32_t index)
{
    const struct stack_node *node = stack_tree_node(tree, index);

    if (2 * ++tree->used_slots > tree->slot_count)
        grow_slots(tree);
    *slot_of(tree, node->parent, node->frame) = index;
}

// Makes a node that has its parent and its frame one that can be found.
static void link_node(struct stack_tree *tree, uint32_t index)
{
    struct stack_node *node = stack_tree_node(tree, index);
    struct stack_node *parent = stack_tree_node(tree, node->parent);
    unsigned length = 0;

    node->child = 0;
    if (parent->child == HASHED) {
        hash_node(tree, index);
        return;
    }
    node->sibling = parent->child;
    parent->child = index;
    for (uint32_t at = index; at; at = stack_tree_node(tree, at)->sibling)
        length++;
    if (length <= LONGEST_LIST)
        return;
    for (uint32_t at = index; at; at = stack_tree_node(tree, at)->sibling)
        hash_node(tree, at);
    parent->child = HASHED;
}

// 0 if there is none.
static uint32_t find_child(const struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
    uint32_t at = stack_tree_node(tree, parent)->child;

    if (at == HASHED)
        return *slot_of(tree, parent, frame);
    while (at && stack_tree_node(tree, at)->frame != frame)
        at = stack_tree_node(tree, at)->sibling;
    return at;
}

void stack_tree_init(struct stack_tree *tree, size_t width)
{
    *tree = (struct stack_tree){.width = width,
                                .node_size = sizeof(struct stack_node) + width * sizeof(uint64_t),
                                .count = 1,
                                .capacity = FIRST_CAPACITY,
                                .slot_count = FIRST_CAPACITY};
    tree->nodes = xcalloc(tree->capacity, tree->node_size);
    tree->slots = xcalloc(tree->slot_count, sizeof *tree->slots);
}

void stack_tree_finish(struct stack_tree *tree)
{
    free(tree->nodes);
    free(tree->slots);
    *tree = (struct stack_tree){0};
}

uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t frame)
{
    uint32_t found = find_child(tree, parent, frame);

    if (found)
        return found;
    if (tree->count == tree->capacity) {
        tree->nodes = xreallocarray(tree->nodes, 2 * (size_t)tree->capacity, tree->node_size);
        tree->capacity *= 2;
    }

    struct stack_node *node = memset(stack_tree_node(tree, tree->count), 0, tree->node_size);
    node->parent = parent;
    node->frame = frame;
    link_node(tree, tree->count);
    return tree->count++;
}

void stack_tree_add(struct stack_tree *tree, uint32_t index, const struct stack_node *node)
{
    struct stack_node *sum = stack_tree_node(tree, index);

    sum->calls += node->calls;
    for (size_t i = 0; i < tree->width; i++)
        sum->costs[i] += node->costs[i];
}

void stack_tree_keep(struct stack_tree *tree, uint32_t *places)
{

    uint32_t kept = 1;

    memset(tree->slots, 0, tree->slot_count * sizeof *tree->slots);
    tree->used_slots = 0;
    stack_tree_node(tree, EMPTY_STACK)->child = 0;
    places[EMPTY_STACK] = EMPTY_STACK;
    for (uint32_t i = 1; i < tree->count; i++) {
        if (!places[i])
            continue;
        struct stack_node *node =
            memmove(stack_tree_node(tree, kept), stack_tree_node(tree, i), tree->node_size);
        node->parent = places[node->parent];

        link_node(tree, kept);
        places[i] = kept++;
    }
    memset(stack_tree_node(tree, kept), 0, (tree->count - kept) * tree->node_size);
    tree->count = kept;
}

static uint32_t folded_child(struct stack_tree *tree, uint32_t parent, uint32_t frame,
                             enum stack_fold fold)
{
    for (uint32_t at = parent; fold == FOLD_RECURSION && at;
         at = stack_tree_node(tree, at)->parent) {
        if (!((stack_tree_node(tree, at)->frame ^ frame) & ~TAIL_CALLED))
            return at;
    }
    if (fold == FOLD_TAIL_CALLS && frame & stack_tree_node(tree, parent)->frame & TAIL_CALLED)
        parent = stack_tree_node(tree, parent)->parent;
    return stack_tree_child(tree, parent, fold == FOLD_TAIL_MARKS ? frame & ~TAIL_CALLED : frame);
}

void stack_tree_fold(struct stack_tree *sum, const struct stack_tree *tree, enum stack_fold fold)
{
    uint32_t *places = xcalloc(tree->count, sizeof *places);

    for (uint32_t i = 1; i < tree->count; i++) {
        const struct stack_node *node = stack_tree_node(tree, i);

        places[i] = folded_child(sum, places[node->parent], node->frame, fold);
        stack_tree_add(sum, places[i], node);
    }
    free(places);
}

void stack_tree_refold(struct stack_tree *tree, enum stack_fold fold)
{
    struct stack_tree folded;

    stack_tree_init(&folded, tree->width);
    stack_tree_fold(&folded, tree, fold);
    stack_tree_finish(tree);
    *tree = folded;
}

uint64_t *stack_tree_inclusive(const struct stack_tree *tree)
{
    uint64_t *sums = xcalloc(tree->count, tree->width * sizeof *sums);

    for (uint32_t i = tree->count; --i;) {
        const struct stack_node *node = stack_tree_node(tree, i);

        for (size_t cost = 0; cost < tree->width; cost++) {
            sums[i * tree->width + cost] += node->costs[cost];
            sums[node->parent * tree->width + cost] += sums[i * tree->width + cost];
        }
    }
    return sums;
}

void stack_links_init(struct stack_links *links, const struct stack_tree *tree)
{
    links->first_child = xcalloc(tree->count, sizeof *links->first_child);
    links->next_sibling = xcalloc(tree->count, sizeof *links->next_sibling);
    for (uint32_t i = tree->count; --i;) {
        uint32_t *first = &links->first_child[stack_tree_node(tree, i)->parent];

        links->next_sibling[i] = *first;
        *first = i;
    }
}

void stack_links_finish(struct stack_links *links)
{
    free(links->first_child);
    free(links->next_sibling);
}

uint32_t stack_links_next(const struct stack_links *links, const struct stack_tree *tree,
                          uint32_t index)
{
    if (links->first_child[index])
        return links->first_child[index];
    while (index && !links->next_sibling[index])
        index = stack_tree_node(tree, index)->parent;
    return links->next_sibling[index];
}

bool *stack_tree_outermost(const struct stack_tree *tree, size_t frames)
{
    bool *is_outermost = xcalloc(tree->count, sizeof *is_outermost);
    uint32_t *open = xcalloc(frames, sizeof *open); // how many of each lie on the way to `at`
    struct stack_links links;

    stack_links_init(&links, tree);
    for (uint32_t at = EMPTY_STACK, next; (next = stack_links_next(&links, tree, at)); at = next) {
        for (; at != stack_tree_node(tree, next)->parent; at = stack_tree_node(tree, at)->parent)
            open[stack_tree_node(tree, at)->frame & ~TAIL_CALLED]--;
        is_outermost[next] = !open[stack_tree_node(tree, next)->frame & ~TAIL_CALLED]++;
    }
    stack_links_finish(&links);
    free(open);
    return is_outermost;
}
