// The costs that a process, or one of its threads, has gathered since its last dump.
#pragma once

#include "valgrind/stretches.h"

// The calls, or the indirect jumps, that a stretch's last instruction has made to one place.
struct graph_edge {
    const struct graph_node *callee;  // NULL for jumps
    const struct xtrace_insn *target; // of jumps
    uint64_t count;
    struct costs inclusive;
};

// What a stretch has cost under one node.
struct stretch_costs {
    uint64_t runs;
    const struct path_stretch *stretch;
    const struct graph_node *node; // NULL for Cachegrind
    struct costs *extra;           // by instruction, what `runs` does not imply; or NULL
    struct map edges;              // by callee or target
    struct graph_edge *last_call;
};

struct call_graph {
    // No two graphs have the same, and emptying changes it, so a stretch's memo can be trusted.
    uint64_t serial;
    struct map costs;      // by node and stretch
    struct costs withheld; // of blocks that have run but were taken back, less those put in later
};

// `serials` counts those that have been given out.
struct call_graph *call_graph_create(uint64_t *serials);
struct call_graph *call_graph_copy(const struct call_graph *graph, uint64_t *serials);
void call_graph_empty(struct call_graph *graph, uint64_t *serials);
// Accepts NULL.
void call_graph_destroy(struct call_graph *graph);

// The slow path of call_graph_costs.
struct stretch_costs *call_graph_find(struct call_graph *graph, const struct graph_node *node,
                                      const struct path_stretch *stretch);

// The result lasts until the graph is emptied.
static inline struct stretch_costs *call_graph_costs(struct call_graph *graph,
                                                     const struct graph_node *node,
                                                     struct path_stretch *stretch)
{
    uint64_t key = graph->serial << 32 | (node ? node->number : 0);

    if (__builtin_expect(stretch->memo_key != key, false)) {
        stretch->memo = call_graph_find(graph, node, stretch);
        stretch->memo_key = key;
    }
    return stretch->memo;
}

static inline struct costs *stretch_costs_extra(struct stretch_costs *costs, size_t index)
{
    if (!costs->extra)
        costs->extra = xcalloc(costs->stretch->length, sizeof *costs->extra);
    return &costs->extra[index];
}

// All that one instruction of the stretch has cost.
struct costs stretch_costs_at(const struct settings *settings, const struct stretch_costs *costs,
                              size_t index);

// Just one of `callee` and `target` is NULL.
struct graph_edge *stretch_costs_edge(struct stretch_costs *costs, const struct graph_node *callee,
                                      const struct xtrace_insn *target);

// The same for a call, which mostly goes where the last did.
static inline struct graph_edge *stretch_costs_call(struct stretch_costs *costs,
                                                    const struct graph_node *callee)
{
    if (!costs->last_call || costs->last_call->callee != callee)
        costs->last_call = stretch_costs_edge(costs, callee, NULL);
    return costs->last_call;
}
