// Folds a thread's events into visits, and adds the ways that it takes to a flow graph.
#pragma once

#include <xtrace/counter.h>

#include "recording/leaks/flow_graph.h"

// One execution of an instruction.
struct visit {
    const struct xtrace_insn *insn;
    struct flow_node *node;
    struct flow_node *from; // the last visit's in this call of the function; NULL at its first
    uint64_t next;          // the address to which it led
    uint64_t accesses;      // a hash of their addresses, sizes and kinds
    size_t depth;           // of calls
};

struct pending_return {
    uint64_t slot, return_address; // where that address lies, and what it is
    struct flow_node *call;
};

// Zeroed but for `graph`, it is at the start of a thread.
struct visit_maker {
    struct flow_graph *graph;
    ARRAY(struct visit) visits; // for the caller to take

    struct visit pending; // it may have more accesses, unless its `insn` is NULL
    uint64_t slot;        // its last access
    uint64_t early;       // a hash of the accesses that an interrupted instruction has made, or 0

    uint64_t expected;
    struct flow_node *last;
    ARRAY(struct pending_return) calls;
};

void visit_maker_add(struct visit_maker *maker, const struct xtrace_event *events, size_t count);

// Makes the last visit, when the thread has no more events.
void visit_maker_conclude(struct visit_maker *maker);

void visit_maker_finish(struct visit_maker *maker);
