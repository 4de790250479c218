// Follows one thread's call stack from step to step, and charges its instructions to the nodes of a
// tree. The rules are those of CALL STACKS in the manual.
#pragma once

#include "analysis/calls/call_steps.h"
#include "analysis/calls/stack_switch.h"

// What the threads of a process share. Zeroed, it is empty.
struct walk_process {
    size_t threads;
    struct idle_stacks idle;
    struct map callees; // the labels + 1 of the addresses that it has called indirectly
};

// What all threads share.
struct walk_shared {
    struct frame_labels labels;
    struct stack_tree live; // the frames' numbers are labels
    struct frames *all;
    bool may_be_out_of_order; // a coroutine moved between threads whose records come in no order
};

struct walk {
    struct walk_shared *shared;
    struct walk_process *process;
    struct thread_stacks stacks;
    uint32_t here;      // the node of its last instruction, or of the frame that it has come to
    uint32_t uncounted; // under `counts_late`, the node that has just been called, or 0
    bool counts_late;   // a call counts only if its first instruction does: see walk_count_late
    bool was_counted;   // its last step
    bool is_stepped;    // its path records are delivered in order with all other threads'
    bool was_fenced;    // that was so at its last load of rsp
    bool needs_frame;   // its next instruction tells which function it has begun in
};

// Before a step's instructions. They then run under `here`.
void walk_begin_step(struct walk *walk, const struct call_step *step, const uint64_t *record);
// Under `counts_late`, call this next, to say whether the filters let that step be counted.
void walk_count_late(struct walk *walk, bool is_counted);
// After them.
void walk_end_step(struct walk *walk, struct call_step *step, const uint64_t *record);

// Charges instructions that are in no path record.
static inline void walk_gap(struct walk *walk, uint64_t instructions)
{
    if (instructions)
        walk->here = walk->stacks.current->top->node;
    stack_tree_node(&walk->shared->live, walk->here)->costs[0] += instructions;
}

// Gives the thread a frame that it had before we came. `address` lies in its function.
// If `inlined`, the functions that were inlined there make frames too.
void walk_assume_frame(struct walk *walk, uint64_t rsp, uint64_t address, bool inlined);
