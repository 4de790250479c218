#include "valgrind/call_graph.h"

struct call_graph *call_graph_create(uint64_t *serials)
{
    return xmemdup(&(struct call_graph){.serial = ++*serials}, sizeof(struct call_graph));
}

struct call_graph *call_graph_copy(const struct call_graph *graph, uint64_t *serials)
{
    struct call_graph *copy = call_graph_create(serials);

    copy->withheld = graph->withheld;

    MAP_FOR_EACH(entry, &graph->costs) {
        const struct stretch_costs *costs = entry->value;
        struct stretch_costs *same = call_graph_find(copy, costs->node, costs->stretch);

        same->runs = costs->runs;
        if (costs->extra)
            same->extra = xmemdup(costs->extra, costs->stretch->length * sizeof *costs->extra);
        MAP_FOR_EACH(edge, &costs->edges)
            map_put(&same->edges, edge->key, xmemdup(edge->value, sizeof(struct graph_edge)));
    }
    return copy;
}

static void free_costs(struct call_graph *graph)
{
    MAP_FOR_EACH(entry, &graph->costs) {
        struct stretch_costs *costs = entry->value;

        free(costs->extra);
        map_finish_and_free(&costs->edges);
    }
    map_finish_and_free(&graph->costs);
}

void call_graph_empty(struct call_graph *graph, uint64_t *serials)
{
    free_costs(graph);
    graph->serial = ++*serials;
    graph->withheld = (struct costs){0};
}

void call_graph_destroy(struct call_graph *graph)
{
    if (graph)
        free_costs(graph);
    free(graph);
}

struct stretch_costs *call_graph_find(struct call_graph *graph, const struct graph_node *node,
                                      const struct path_stretch *stretch)
{
    uint64_t key = (uint64_t)(node ? node->number : 0) << 32 | stretch->number;
    struct stretch_costs *costs = map_get(&graph->costs, key);

    if (!costs) {
        costs = xmemdup(&(struct stretch_costs){.stretch = stretch, .node = node}, sizeof *costs);
        map_put(&graph->costs, key, costs);
    }
    return costs;
}

struct costs stretch_costs_at(const struct settings *settings, const struct stretch_costs *costs,
                              size_t index)
{
    struct costs sum = instruction_costs(settings, costs->stretch->first[index].insn->op);

    for (size_t i = 0; i < FIXED_EVENTS; i++)
        sum.of[i] *= costs->stretch->has_work ? 0 : costs->runs;
    if (costs->extra)
        costs_add(&sum, &costs->extra[index]);
    return sum;
}

struct graph_edge *stretch_costs_edge(struct stretch_costs *costs, const struct graph_node *callee,
                                      const struct xtrace_insn *target)
{
    uint64_t key = callee ? (uintptr_t)callee : (uintptr_t)target;
    struct graph_edge *edge = map_get(&costs->edges, key);

    if (!edge) {
        edge = xmemdup(&(struct graph_edge){callee, .target = target}, sizeof *edge);
        map_put(&costs->edges, key, edge);
    }
    return edge;
}
