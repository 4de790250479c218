#include "valgrind/graph_nodes.h"

#include <string.h>

#include "tables/intern.h"
#include "valgrind/wildcards.h"

#define RESOLVER_PREFIX "_dl_runtime_resolve"

struct position graph_nodes_position(struct graph_nodes *nodes, const struct xtrace_module *module,
                                     uint64_t offset)
{
    struct source_line where = symbols_line(module, offset);

    return (struct position){
        .function = namesakes_name(&nodes->namesakes, module, offset),
        .file = where.file ? where.file : "???",
        .address = symbols_address(module, offset),
        .line = where.file ? where.line : 0,
    };
}

struct graph_function *graph_nodes_function(struct graph_nodes *nodes,
                                            const struct xtrace_insn *insn)
{
    const struct settings *settings = nodes->settings;
    struct function *symbol = symbols_function(insn->module, insn->offset);
    struct graph_function *function = map_get(&nodes->functions, (uintptr_t)symbol);

    if (function)
        return function;

    struct landing landing = symbols_landing(insn->module, insn->offset);
    const char *name = symbols_function_name(symbol);
    bool is_real = !landing.is_stub; // or `f*` would match f@plt too, and toggle twice
    struct graph_function described = {
        .module = insn->module,
        .offset = landing.is_generated ? insn->offset : landing.start,
        .number = nodes->functions.count,
        .toggles = is_real && wildcards_match_any(&settings->toggle_collect, name),
        .dumps_before = is_real && wildcards_match_any(&settings->dump_before, name),
        .dumps_after = is_real && wildcards_match_any(&settings->dump_after, name),
        .zeroes_before = is_real && wildcards_match_any(&settings->zero_before, name),
        .is_stub = landing.is_stub,
        .is_skipped = (landing.is_stub && settings->skip_plt) ||
                      wildcards_match_any(&settings->fn_skip, name),
        .is_resolver = strncmp(name, RESOLVER_PREFIX, strlen(RESOLVER_PREFIX)) == 0,
    };

    function = xmemdup(&described, sizeof described);
    map_put(&nodes->functions, (uintptr_t)symbol, function);
    return function;
}

void graph_nodes_add_levels(struct graph_nodes *nodes, struct graph_function *function,
                            uint32_t count)
{
    while (function->levels.count < count) {
        struct graph_node node = {function, function->levels.count + 1, nodes->node_count++};

        ARRAY_PUSH(function->levels, xmemdup(&node, sizeof node));
    }
}

struct position graph_nodes_entry(struct graph_nodes *nodes, const struct graph_node *node)
{
    struct position entry =
        graph_nodes_position(nodes, node->function->module, node->function->offset);

    if (node->level > 1)
        entry.function = intern_printf("%s'%u", entry.function, node->level);
    return entry;
}

void graph_nodes_finish(struct graph_nodes *nodes)
{
    MAP_FOR_EACH(entry, &nodes->functions) {
        struct graph_function *function = entry->value;

        ARRAY_FOR_EACH(node, function->levels)
            free(*node);
        ARRAY_FINISH(function->levels);
    }
    map_finish_and_free(&nodes->functions);
    namesakes_finish(&nodes->namesakes);
}
