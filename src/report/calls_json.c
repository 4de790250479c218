#include "report/calls_json.h"

#include <inttypes.h>

#include "util/escape.h"

// A tree may have a million stacks, so each function's names are encoded only once.
// The result is the members of an object without its braces. The caller frees it.
static char *encode_names(const struct call_function *function)
{
    json_t *names = must_have(json_pack("{so so}", "name", json_text(function->name), "module",
                                        json_text(function->module)));
    char *text = must_have(json_dumps(names, JSON_COMPACT | JSON_EMBED));

    json_decref(names);
    return text;
}

static void write_columns(FILE *out, const call_column_list *columns)
{
    json_t *array = must_have(json_array());

    ARRAY_FOR_EACH(column, *columns)
        json_array_append_new(array,
                              must_have(json_pack("{so so so}", "metric", json_text(column->metric),
                                                  "title", json_text(column->title), "event",
                                                  json_text(column->event ? column->event : ""))));
    json_dumpf(array, out, 0);
    json_decref(array);
}

static void write_other_costs(FILE *out, const char *key, const uint64_t *costs, size_t width)
{
    if (width == 1)
        return;
    fprintf(out, ",\"%s\":", key);
    for (size_t i = 1; i < width; i++)
        fprintf(out, "%c%" PRIu64, i == 1 ? '[' : ',', costs[i]);
    fputc(']', out);
}

// Leaves the row's object open.
static void begin_row(FILE *out, bool is_first, const char *names, uint64_t calls,
                      const uint64_t *self, const uint64_t *inclusive, size_t width)
{
    fprintf(out,
            "%s\n      {%s,\"calls\":%" PRIu64 ",\"instructions\":%" PRIu64
            ",\"inclusive\":%" PRIu64,
            is_first ? "" : ",", names, calls, self[0], inclusive[0]);
    write_other_costs(out, "costs", self, width);
    write_other_costs(out, "inclusive_costs", inclusive, width);
}

static void write_stacks(FILE *out, const struct stack_tree *stacks, char *const *names)
{
    uint64_t *inclusive = stack_tree_inclusive(stacks);

    // The empty stack is not listed, so a node's row is one less than its index.
    for (uint32_t i = 1; i < stacks->count; i++) {
        const struct stack_node *node = stack_tree_node(stacks, i);

        begin_row(out, i == 1, names[node->frame], node->calls, node->costs,
                  &inclusive[i * stacks->width], stacks->width);
        if (node->parent)
            fprintf(out, ",\"parent\":%" PRIu32 "}", node->parent - 1);
        else
            fputs(",\"parent\":null}", out);
    }
    free(inclusive);
}

void calls_json_write(FILE *out, const struct call_tree *tree)
{
    char **names = xcalloc(tree->functions.count, sizeof *names);

    fprintf(out, "{\n    \"folded\": %s,\n    \"columns\": ", tree->is_folded ? "true" : "false");
    write_columns(out, &tree->columns);
    fputs(",\n    \"functions\": [", out);
    for (size_t i = 0; i < tree->functions.count; i++) {
        const struct call_function *function = &tree->functions.items[i];

        names[i] = encode_names(function);
        begin_row(out, !i, names[i], function->calls, function->self, function->inclusive,
                  tree->stacks.width);
        fputc('}', out);
    }
    fputs("\n    ],\n    \"stacks\": [", out);
    write_stacks(out, &tree->stacks, names);
    fputs("\n    ]\n  }", out);
    for (size_t i = 0; i < tree->functions.count; i++)
        free(names[i]);
    free(names);
}
