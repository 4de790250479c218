// Distinct call stacks as the nodes of a tree: a stack is its parent with one more frame. What the
// number of a frame stands for is up to the tree's owner.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Node 0 is the empty stack, and the parent of all outermost frames.
enum { EMPTY_STACK = 0 };

// In a frame's number: it was entered by a jump. Only folding looks at this.
#define TAIL_CALLED (UINT32_C(1) << 31)

struct stack_node {
    uint32_t parent; // always a lower index
    uint32_t frame;
    uint32_t child, sibling; // for finding nodes: see stack_tree.c
    uint64_t calls;          // how often the frame was entered
    uint64_t costs[];        // of the frame itself; the first is its instructions
};

struct stack_tree {
    size_t width; // how many costs a node has
    size_t node_size;
    char *nodes; // one that has been dropped is zeroed, so an index that was once valid can be
                 // checked
    uint32_t count, capacity;

    // A hash table, by parent and frame, of the nodes that have many siblings.
    uint32_t *slots;
    size_t slot_count, used_slots;
};

// The tree has only the empty stack.
void stack_tree_init(struct stack_tree *tree, size_t width);
// Accepts a zeroed tree.
void stack_tree_finish(struct stack_tree *tree);

// The pointer lasts until a node is added.
static inline struct stack_node *stack_tree_node(const struct stack_tree *tree, uint32_t index)
{
    return (struct stack_node *)(tree->nodes + index * tree->node_size);
}

// Finds a node, or adds it.
uint32_t stack_tree_child(struct stack_tree *tree, uint32_t parent, uint32_t frame);

// Adds the calls and costs of a node from a tree that is at least as wide.
void stack_tree_add(struct stack_tree *tree, uint32_t index, const struct stack_node *node);

// Removes the nodes whose place is 0, and sets the place of each other one to its new index. The
// parent of a node that stays must stay too.
void stack_tree_keep(struct stack_tree *tree, uint32_t *places);

enum stack_fold {
    FOLD_NOTHING,
    FOLD_RECURSION,  // a frame that is on the stack already goes back to that place
    FOLD_TAIL_CALLS, // a tail-called frame takes the place of one that was tail-called too
    FOLD_TAIL_MARKS, // TAIL_CALLED is dropped
};

// Adds all of a tree to `sum`.
void stack_tree_fold(struct stack_tree *sum, const struct stack_tree *tree, enum stack_fold fold);

// Replaces a tree with its folded form.
void stack_tree_refold(struct stack_tree *tree, enum stack_fold fold);

// The costs of each node with all its descendants, `width` of them a node. The caller frees them.
uint64_t *stack_tree_inclusive(const struct stack_tree *tree);

// The children of each node, as lists that end with EMPTY_STACK.
struct stack_links {
    uint32_t *first_child, *next_sibling;
};

// Children are in the order of their indices.
void stack_links_init(struct stack_links *links, const struct stack_tree *tree);
void stack_links_finish(struct stack_links *links);

// The node after this one in a walk that takes parents before their children. The walk begins and
// ends at EMPTY_STACK.
uint32_t stack_links_next(const struct stack_links *links, const struct stack_tree *tree,
                          uint32_t index);

// For each node, whether no frame above it has its number. Numbers are below `frames`, apart from
// TAIL_CALLED, which is ignored. The caller frees the result.
bool *stack_tree_outermost(const struct stack_tree *tree, size_t frames);
