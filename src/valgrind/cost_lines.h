// A call graph as the lines of a file: one for each position, and for each call or jump from there.
#pragma once

#include "valgrind/call_graph.h"

enum cost_line_kind { LINE_OWN, LINE_JUMP, LINE_CONDITIONAL_JUMP, LINE_CALL };

struct cost_line {
    const struct graph_node *node; // NULL for Cachegrind
    struct position at;            // what the settings do not ask for is 0
    enum cost_line_kind kind;
    const struct graph_node *callee;
    struct position target;
    uint64_t count, executions; // of calls or jumps; and of a conditional jump, taken or not
    struct costs costs;
};

typedef ARRAY(struct cost_line) cost_line_list;

// In the order of the file. Adds the costs to `total`. The caller finishes the array.
cost_line_list cost_lines_list(struct graph_nodes *nodes, const struct call_graph *graph,
                               struct costs *total);
