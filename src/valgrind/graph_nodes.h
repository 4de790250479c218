// The functions of Callgrind's call graph, and what the options say about each.
#pragma once

#include "analysis/places/namesakes.h"
#include "valgrind/settings.h"

// A function at one level of recursion.
struct graph_node {
    const struct graph_function *function;
    uint32_t level;  // from 1
    uint32_t number; // dense, from 0
};

struct graph_function {
    const struct xtrace_module *module;
    uint64_t offset; // of its entry
    uint32_t number; // dense, from 0
    bool toggles, dumps_before, dumps_after, zeroes_before;
    bool is_stub;
    bool is_skipped;  // its costs and its calls are its caller's
    bool is_resolver; // of lazy binding: it ends when it jumps to the function that it has found
    ARRAY(struct graph_node *) levels;
};

// Zeroed but for the settings, it has none.
struct graph_nodes {
    const struct settings *settings;
    struct map functions; // by struct function
    struct namesakes namesakes;
    uint32_t node_count;
};

struct position graph_nodes_position(struct graph_nodes *nodes, const struct xtrace_module *module,
                                     uint64_t offset);

struct graph_function *graph_nodes_function(struct graph_nodes *nodes,
                                            const struct xtrace_insn *insn);

// The slow path of graph_nodes_level.
void graph_nodes_add_levels(struct graph_nodes *nodes, struct graph_function *function,
                            uint32_t count);

// `level` is from 1. Those past --separate-recs share the last node.
static inline const struct graph_node *
graph_nodes_level(struct graph_nodes *nodes, struct graph_function *function, uint32_t level)
{
    level = level < nodes->settings->separate_recs ? level : nodes->settings->separate_recs;
    level += !level;
    if (function->levels.count < level)
        graph_nodes_add_levels(nodes, function, level);
    return function->levels.items[level - 1];
}

// Where its function begins, under the node's name: f, and then f'2.
struct position graph_nodes_entry(struct graph_nodes *nodes, const struct graph_node *node);

void graph_nodes_finish(struct graph_nodes *nodes);
