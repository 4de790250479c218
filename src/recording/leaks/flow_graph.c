// Post-dominators are the dominators of the reversed graph. They are found by the iteration of
// Cooper, Harvey and Kennedy.
#include "recording/leaks/flow_graph.h"

struct flow_edge {
    struct flow_node *from, *to;
    struct flow_edge *next_out, *next_in;
};

typedef ARRAY(struct flow_node *) flow_nodes;

struct flow_node *flow_graph_node(struct flow_graph *graph, uint64_t address)
{
    struct flow_node *node = map_get(&graph->by_address, address);

    if (!node) {
        node = pool_take(&graph->pool, sizeof *node);
        node->number = graph->nodes.count;
        ARRAY_PUSH(graph->nodes, node);
        map_put(&graph->by_address, address, node);
    }
    return node;
}

void flow_graph_connect(struct flow_graph *graph, struct flow_node *from, struct flow_node *to)
{
    if (from && !to)
        from->leaves = true;
    if (!from || !to || (from->out && from->out->to == to) ||
        !map_add_key(&graph->edges, (uint64_t)from->number << 32 | to->number))
        return;

    struct flow_edge *edge = pool_take(&graph->pool, sizeof *edge);

    *edge = (struct flow_edge){from, to, from->out, to->in};
    from->out = to->in = edge;
}

// Appends, in post-order, the nodes that lead to `root` and have not been found yet.
static void search_backwards(struct flow_node *root, flow_nodes *ordered)
{
    struct flow_level {
        struct flow_node *node;
        const struct flow_edge *next;
    };
    ARRAY(struct flow_level) stack = {0};

    root->is_found = true;
    ARRAY_PUSH(stack, (struct flow_level){root, root->in});
    while (stack.count) {
        struct flow_level *top = &stack.items[stack.count - 1];

        if (!top->next) {
            ARRAY_PUSH(*ordered, top->node);
            top->node->order = ordered->count;
            stack.count--;
            continue;
        }

        struct flow_node *node = top->next->from;

        top->next = top->next->next_in;
        if (!node->is_found) {
            node->is_found = true;
            ARRAY_PUSH(stack, (struct flow_level){node, node->in});
        }
    }
    ARRAY_FINISH(stack);
}

// Of the nodes to which `start` leads, the one that ran first. In a loop, that is its head.
static struct flow_node *oldest_ahead(struct flow_node *start)
{
    struct flow_node *oldest = start;
    flow_nodes open = {0};

    ARRAY_PUSH(open, start);
    while (open.count) {
        struct flow_node *node = open.items[--open.count];

        if (node->number < oldest->number)
            oldest = node;
        for (const struct flow_edge *edge = node->out; edge; edge = edge->next_out) {
            if (!edge->to->is_explored)
                ARRAY_PUSH(open, edge->to);
            edge->to->is_explored = true;
        }
    }
    ARRAY_FINISH(open);
    return oldest;
}

// A run may end anywhere, which says nothing of where ways meet. So code that was never seen to
// leave its function is given a way out only at a dead end, or at the head of an endless loop.
static flow_nodes order_from_exit(const struct flow_graph *graph)
{
    flow_nodes ordered = {0};

    ARRAY_FOR_EACH(node, graph->nodes) {
        (*node)->leaves |= !(*node)->out;
        if ((*node)->leaves && !(*node)->is_found)
            search_backwards(*node, &ordered);
    }
    for (size_t i = graph->nodes.count; i-- > 0;) {
        if (!graph->nodes.items[i]->is_found) {
            struct flow_node *head = oldest_ahead(graph->nodes.items[i]);

            head->leaves = true;
            search_backwards(head, &ordered);
        }
    }
    return ordered;
}

static struct flow_node *common_join(struct flow_node *a, struct flow_node *b)
{
    while (a != b) {
        if (a->order < b->order)
            a = a->join;
        else
            b = b->join;
    }
    return a;
}

// By what is known so far of the nodes after it.
static struct flow_node *estimate_join(const struct flow_node *node)
{
    struct flow_node *join = NULL;

    for (const struct flow_edge *edge = node->out; edge; edge = edge->next_out) {
        if (edge->to->join)
            join = join ? common_join(join, edge->to) : edge->to;
    }
    return join;
}

void flow_graph_solve(struct flow_graph *graph)
{
    flow_nodes ordered = order_from_exit(graph);
    struct flow_node outside = {.order = UINT32_MAX};

    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = ordered.count; i-- > 0;) {
            struct flow_node *node = ordered.items[i];
            struct flow_node *join = node->leaves ? &outside : estimate_join(node);

            changed |= join != node->join;
            node->join = join;
        }
    }
    ARRAY_FOR_EACH(node, ordered) {
        if ((*node)->join == &outside)
            (*node)->join = NULL;
    }
    ARRAY_FINISH(ordered);
}

void flow_graph_finish(struct flow_graph *graph)
{
    ARRAY_FINISH(graph->nodes);
    map_finish(&graph->by_address);
    map_finish(&graph->edges);
    pool_finish(&graph->pool);
}
