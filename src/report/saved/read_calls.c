#include "report/saved/read_calls.h"

#include <string.h>

#include "tables/intern.h"

enum { MOST_COLUMNS = 1000 };

static const struct trail at_calls = {"calls", NULL}, at_columns = {"columns", &at_calls},
                          at_functions = {"functions", &at_calls},
                          at_stacks = {"stacks", &at_calls};

static void add_count(struct reader *reader, const struct trail *at, uint64_t *sum, uint64_t count)
{
    if (count > INT64_MAX - *sum)
        reader_fail(reader, at, "small enough for its sums to fit in 63 bits");
    else
        *sum += count;
}

// Adds a row's instructions under `key`, and its other costs under `others_key`.
static void add_costs(struct reader *reader, json_t *row, const struct trail *outer,
                      const char *key, const char *others_key, uint64_t *sums, size_t width)
{
    struct trail at = {others_key, outer};
    json_t *others = reader_get(reader, row, &at, JSON_ARRAY);
    bool good = json_array_size(others) == width - 1;

    reader_require(reader, row, outer, key);
    add_count(reader, outer, &sums[0], reader_count(reader, row, outer, key));
    for (size_t i = 1; good && i < width; i++) {
        json_t *cost = json_array_get(others, i - 1);

        good = json_is_integer(cost) && json_integer_value(cost) >= 0;
        if (good)
            add_count(reader, outer, &sums[i], json_integer_value(cost));
    }
    if (!good)
        reader_fail(reader, &at, "a count for each of calls.columns");
}

static uint32_t read_function_name(struct reader *reader, json_t *row, const struct trail *at,
                                   struct call_tree *tree)
{
    reader_require(reader, row, at, "name");
    return call_tree_function(tree, reader_text(reader, row, at, "name"),
                              reader_text(reader, row, at, "module"));
}

static void begin_tree(struct stack_rows *rows, size_t columns, const struct trail *at)
{
    call_column_list blanks = {0};

    if (columns > MOST_COLUMNS)
        reader_fail(rows->reader, at, "1,000 at most");
    while (blanks.count < columns && !rows->reader->fault)
        ARRAY_PUSH(blanks, (struct call_column){0});
    call_tree_init(&rows->tree, &blanks);
    ARRAY_FINISH(blanks);
}

static uint32_t read_parent(struct stack_rows *rows, json_t *stack, const struct trail *outer)
{
    json_t *parent = json_object_get(stack, "parent");

    if (json_is_integer(parent) && (size_t)json_integer_value(parent) < rows->nodes.count)
        return rows->nodes.items[json_integer_value(parent)];
    if (!json_is_null(parent))
        reader_fail(rows->reader, &(struct trail){"parent", outer},
                    "null or the index of an earlier stack");
    return EMPTY_STACK;
}

// Two names that are not valid UTF-8 may have been saved alike. Their rows are summed.
bool stack_rows_take(void *user, json_t *stack)
{
    struct stack_rows *rows = user;
    struct reader *reader = rows->reader;
    struct call_tree *tree = &rows->tree;
    const struct trail *at = AT_INDEX(&at_stacks, rows->nodes.count);

    if (!tree->present)
        begin_tree(rows, json_array_size(json_object_get(stack, "costs")),
                   &(struct trail){"costs", at});

    size_t width = tree->stacks.width, known_functions = tree->functions.count;
    if ((rows->nodes.count + 1) * width > MOST_SAVED_COSTS)
        reader_fail(reader, &at_stacks, "within the limit of 32 million costs");
    if (reader->fault)
        return false;

    uint32_t parent = read_parent(rows, stack, at);
    uint32_t index =
        stack_tree_child(&tree->stacks, parent, read_function_name(reader, stack, at, tree));
    struct stack_node *node = stack_tree_node(&tree->stacks, index);

    ARRAY_PUSH(rows->nodes, index);
    while (rows->inclusive.count < tree->stacks.count * width)
        ARRAY_PUSH(rows->inclusive, 0);
    add_count(reader, at, &node->calls, reader_count(reader, stack, at, "calls"));
    add_costs(reader, stack, at, "instructions", "costs", node->costs, width);
    add_costs(reader, stack, at, "inclusive", "inclusive_costs",
              &rows->inclusive.items[index * width], width);
    return tree->functions.count > known_functions;
}

void stack_rows_finish(struct stack_rows *rows)
{
    call_tree_finish(&rows->tree);
    ARRAY_FINISH(rows->nodes);
    ARRAY_FINISH(rows->inclusive);
}

static void read_columns(struct reader *reader, json_t *array, call_column_list *columns)
{
    if (json_array_size(array) != columns->count)
        reader_fail(reader, &at_columns, "as many as a stack has costs");
    for (size_t i = 0; i < columns->count; i++) {
        const struct trail *at = AT_INDEX(&at_columns, i);
        json_t *column = json_array_get(array, i);

        reader_require(reader, column, at, "metric");
        columns->items[i] = (struct call_column){reader_text(reader, column, at, "metric"),
                                                 reader_text(reader, column, at, "title"),
                                                 reader_text(reader, column, at, "event")};
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (columns->items[earlier].metric == columns->items[i].metric)
                reader_fail(reader, &(struct trail){"metric", at}, "unlike the others");
        }
    }
}

static void read_functions(struct reader *reader, json_t *array, struct call_tree *tree)
{
    for (size_t i = 0; i < json_array_size(array) && !reader->fault; i++) {
        const struct trail *at = AT_INDEX(&at_functions, i);
        json_t *row = json_array_get(array, i);
        uint32_t index = read_function_name(reader, row, at, tree);
        struct call_function *function = &tree->functions.items[index];

        add_count(reader, at, &function->calls, reader_count(reader, row, at, "calls"));
        add_costs(reader, row, at, "instructions", "costs", function->self, tree->stacks.width);
        add_costs(reader, row, at, "inclusive", "inclusive_costs", function->inclusive,
                  tree->stacks.width);
    }
}

// Folding moves a frame, but its own costs stay with its function.
static void check_functions(struct reader *reader, const struct call_tree *tree)
{
    size_t width = tree->stacks.width;
    uint64_t *self = xcalloc(tree->functions.count, width * sizeof *self);
    uint64_t *totals = xcalloc(width, sizeof *totals), calls = 0;

    for (uint32_t i = 1; i < tree->stacks.count; i++) {
        const struct stack_node *node = stack_tree_node(&tree->stacks, i);

        add_count(reader, &at_stacks, &calls, node->calls);
        for (size_t cost = 0; cost < width; cost++) {
            add_count(reader, &at_stacks, &totals[cost], node->costs[cost]);
            self[node->frame * width + cost] += node->costs[cost];
        }
    }
    for (size_t i = 0; i < tree->functions.count * width && !reader->fault; i++) {
        const struct call_function *function = &tree->functions.items[i / width];
        uint64_t inclusive = function->inclusive[i % width];

        if (function->self[i % width] != self[i] || inclusive < self[i] ||
            inclusive > totals[i % width])
            reader_fail(reader, &(struct trail){function->name, &at_functions},
                        "in agreement with its stacks");
    }
    free(totals);
    free(self);
}

static void check_stacks(const struct stack_rows *rows, const struct report *report)
{
    const struct stack_tree *stacks = &rows->tree.stacks;
    uint64_t *inclusive = stack_tree_inclusive(stacks);

    for (size_t row = rows->nodes.count; row-- && !rows->reader->fault;) {
        size_t first = rows->nodes.items[row] * stacks->width;

        if (memcmp(&inclusive[first], &rows->inclusive.items[first],
                   stacks->width * sizeof *inclusive) != 0)
            reader_fail(rows->reader, &(struct trail){"inclusive", AT_INDEX(&at_stacks, row)},
                        "the sum of the stack's own count and its children's");
    }
    if (report->complete && inclusive[0] != report->total.instructions)
        reader_fail(rows->reader, &(struct trail){"instructions", NULL},
                    "the sum of those of calls.stacks");
    free(inclusive);
}

void read_calls(struct stack_rows *rows, json_t *document, struct report *report)
{
    struct reader *reader = rows->reader;
    json_t *calls = reader_get(reader, document, &at_calls, JSON_OBJECT);
    json_t *columns = reader_get(reader, calls, &at_columns, JSON_ARRAY);
    json_t *folded = json_object_get(calls, "folded");

    if (!calls)
        return;
    reader_require(reader, calls, &at_calls, "functions");
    reader_require(reader, calls, &at_calls, "stacks");
    if (json_array_size(reader_get(reader, calls, &at_stacks, JSON_ARRAY)) != rows->nodes.count)
        reader_fail(reader, &at_stacks, "an array of objects");
    if (folded && !json_is_boolean(folded))
        reader_fail(reader, &(struct trail){"folded", &at_calls}, "true or false");
    if (!rows->tree.present)
        begin_tree(rows, json_array_size(columns), &at_columns);
    rows->tree.is_folded = json_is_true(folded);
    read_columns(reader, columns, &rows->tree.columns);
    read_functions(reader, reader_get(reader, calls, &at_functions, JSON_ARRAY), &rows->tree);
    check_functions(reader, &rows->tree);
    check_stacks(rows, report);
    if (reader->fault)
        return;
    report->calls = rows->tree;
    rows->tree = (struct call_tree){0};
}
