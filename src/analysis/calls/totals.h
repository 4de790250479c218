// Turns the stacks that are kept by label into the report's call tree.
//
// This happens in batches, so that memory follows the stacks that are reported. Each batch is
// exact, and gives the functions their figures. Only then is it folded, if the tree has grown too
// large.
#pragma once

#include "analysis/calls/frame_labels.h"
#include "analysis/places/namesakes.h"
#include "tables/call_tree.h"

// Calls from one site, as struct site_call has them. `callee` lies in the called function. In
// generated code `callee_insn` is the instruction there, and otherwise NULL.
typedef void site_call_taker(void *user, const struct xtrace_insn *site, struct code_place callee,
                             const struct xtrace_insn *callee_insn, uint64_t calls,
                             const uint64_t *inclusive);

// Zeroed but for the first four, it is ready.
struct totals {
    struct call_tree *tree;
    struct frame_labels *labels;
    site_call_taker *take_site_call; // may be NULL
    void *user;

    enum stack_fold fold; // the last fold that is in force, with those before it
    struct namesakes namesakes;
    struct map inlined;       // the indices + 1 of inlined functions, by scope
    ARRAY(uint32_t) nameless; // the labels of generated code that had to be added without a name
};

// Moves the calls and costs out of `live`. Unless `is_last`, it may leave those of generated code
// that has no name yet; it then sets their `stays`, which has a 0 for each node.
void totals_add(struct totals *totals, struct stack_tree *live, uint32_t *stays, bool is_last);

// After the last batch.
void totals_conclude(struct totals *totals);

void totals_finish(struct totals *totals);
