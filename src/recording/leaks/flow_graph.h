// The control flow that some runs took within functions, and where the ways from each instruction
// meet again. A call leads to the instruction after it.
#pragma once

#include "util/array.h"
#include "util/map.h"
#include "util/pool.h"

// An instruction's address.
struct flow_node {
    // Its immediate post-dominator: the first that every way from here passes. NULL if the ways
    // meet only by leaving the function, or if the graph is not solved.
    struct flow_node *join;
    uint64_t comparisons; // for the caller to count

    uint32_t number; // in the order of their first execution
    uint32_t order;  // from 1, in the post-order of a search from the exit
    bool leaves, is_found, is_explored;
    struct flow_edge *out, *in;
};

// Zeroed, it is empty.
struct flow_graph {
    ARRAY(struct flow_node *) nodes; // by number
    struct map by_address, edges;
    struct pool pool;
};

// Adds the node if it is new.
struct flow_node *flow_graph_node(struct flow_graph *graph, uint64_t address);

// `to` is NULL if the function was left. Nothing happens if `from` is.
void flow_graph_connect(struct flow_graph *graph, struct flow_node *from, struct flow_node *to);

// Sets each node's `join`. To be called once.
void flow_graph_solve(struct flow_graph *graph);

void flow_graph_finish(struct flow_graph *graph);
