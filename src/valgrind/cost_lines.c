#include "valgrind/cost_lines.h"

#include <string.h>

#define COMPARE(one, other) (((one) > (other)) - ((one) < (other)))

static int compare_texts(const char *one, const char *other)
{
    return one == other ? 0 : strcmp(one ? one : "", other ? other : "");
}

// By where their functions lie, since the order in which they were met is a matter of chance.
static int compare_nodes(const struct graph_node *one, const struct graph_node *other)
{
    if (one == other || !one || !other)
        return COMPARE(!!one, !!other);

    int order = compare_texts(one->function->module->path, other->function->module->path);
    order = order ? order : COMPARE(one->function->offset, other->function->offset);
    order = order ? order : COMPARE(one->level, other->level);
    return order ? order : COMPARE(one->number, other->number);
}

static int compare_positions(const struct position *one, const struct position *other)
{
    int order = COMPARE(one->address, other->address);

    order = order ? order : compare_texts(one->file, other->file);
    order = order ? order : compare_texts(one->function, other->function);
    return order ? order : COMPARE(one->line, other->line);
}

static int compare_lines(const void *left, const void *right)
{
    const struct cost_line *one = left, *other = right;
    int order = compare_nodes(one->node, other->node);

    order = order ? order : compare_positions(&one->at, &other->at);
    order = order ? order : COMPARE(one->kind, other->kind);
    order = order ? order : compare_nodes(one->callee, other->callee);
    return order ? order : compare_positions(&one->target, &other->target);
}

static struct position position_for(struct graph_nodes *nodes, const struct xtrace_module *module,
                                    uint64_t offset)
{
    const struct settings *settings = nodes->settings;
    struct position position = graph_nodes_position(nodes, module, offset);

    position.address = settings->dump_instr ? position.address : 0;
    position.line = settings->dump_line ? position.line : 0;
    position.function = settings->tool == CACHEGRIND ? position.function : NULL;
    return position;
}

static void add_jump(cost_line_list *lines, struct graph_nodes *nodes,
                     const struct stretch_costs *costs, const struct path_instr *instr,
                     struct position at)
{
    const struct xtrace_insn *insn = instr->insn;

    ARRAY_PUSH(*lines, (struct cost_line){
                           costs->node,
                           at,
                           insn->op->conditional ? LINE_CONDITIONAL_JUMP : LINE_JUMP,
                           .target = position_for(nodes, insn->module,
                                                  insn->offset + insn->op->length +
                                                      insn->op->branch_displacement),
                           .count = instr->taken ? costs->runs : 0,
                           .executions = costs->runs,
                       });
}

static void add_edge(cost_line_list *lines, struct graph_nodes *nodes,
                     const struct stretch_costs *costs, const struct graph_edge *edge)
{
    const struct xtrace_insn *site = costs->stretch->first[costs->stretch->length - 1].insn;
    struct cost_line line = {costs->node,
                             position_for(nodes, site->module, site->offset),
                             edge->callee ? LINE_CALL : LINE_JUMP,
                             edge->callee,
                             .count = edge->count,
                             .costs = edge->inclusive};

    if (!edge->callee)
        line.target = position_for(nodes, edge->target->module, edge->target->offset);
    ARRAY_PUSH(*lines, line);
}

static void add_stretch(cost_line_list *lines, struct graph_nodes *nodes,
                        const struct stretch_costs *costs, struct costs *total)
{
    static const struct costs none;

    for (size_t i = 0; i < costs->stretch->length; i++) {
        const struct path_instr *instr = &costs->stretch->first[i];
        struct cost_line line = {costs->node, .costs = stretch_costs_at(nodes->settings, costs, i)};

        if (!memcmp(&line.costs, &none, sizeof none))
            continue;
        line.at = position_for(nodes, instr->insn->module, instr->insn->offset);
        costs_add(total, &line.costs);
        ARRAY_PUSH(*lines, line);
        if (nodes->settings->collect_jumps && is_plain_jump(instr->insn))
            add_jump(lines, nodes, costs, instr, line.at);
    }
    MAP_FOR_EACH(entry, &costs->edges)
        add_edge(lines, nodes, costs, entry->value);
}

static void merge(cost_line_list *lines)
{
    size_t kept = 0;

    ARRAY_SORT(*lines, compare_lines);
    ARRAY_FOR_EACH(line, *lines) {
        struct cost_line *last = kept ? &lines->items[kept - 1] : NULL;

        if (last && !compare_lines(last, line)) {
            costs_add(&last->costs, &line->costs);
            last->count += line->count;
            last->executions += line->executions;
        } else {
            lines->items[kept++] = *line;
        }
    }
    lines->count = kept;
}

cost_line_list cost_lines_list(struct graph_nodes *nodes, const struct call_graph *graph,
                               struct costs *total)
{
    cost_line_list lines = {0};

    MAP_FOR_EACH(entry, &graph->costs)
        add_stretch(&lines, nodes, entry->value, total);
    merge(&lines);
    return lines;
}
