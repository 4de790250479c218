// The result of --calls: the costs of every distinct call stack, and of every function.
#pragma once

#include "tables/stack_tree.h"
#include "util/array.h"
#include "util/map.h"

// Past this many distinct stacks, a run's recursion is folded; and past this many chains of tail
// calls, those are too.
enum { MOST_STACKS = 500000 };

// A cost that is broken down besides the instructions: a counter's headline. The texts are from
// intern().
struct call_column {
    const char *metric; // its JSON path, such as "memaccess.reads"
    const char *title;  // "mem reads"
    const char *event;  // "Dr"
};

typedef ARRAY(struct call_column) call_column_list;

// These figures are exact, though the stacks be folded. There are as many costs as a stack has.
struct call_function {
    const char *name, *module; // from intern(); together they tell it from all others
    uint64_t calls;
    uint64_t *self;
    uint64_t *inclusive; // each instruction once, however deep the recursion
};

// Zeroed, it is absent.
struct call_tree {
    bool present;
    bool is_folded;
    call_column_list columns; // the costs after the first, which is the instructions
    ARRAY(struct call_function) functions;
    struct stack_tree stacks; // a frame's number is the index of its function
    struct map by_name;
};

// Makes it present and empty, with a copy of the columns.
void call_tree_init(struct call_tree *tree, const call_column_list *columns);
// Leaves it absent.
void call_tree_finish(struct call_tree *tree);

// The index of a function, which is added if it is new.
uint32_t call_tree_function(struct call_tree *tree, const char *name, const char *module);

// Drops the stacks and functions that have no calls or costs in or under them, and puts the rest in
// an order that depends on nothing but their figures and names: the most inclusive instructions
// first, and each stack right before its descendants.
void call_tree_sort(struct call_tree *tree);
