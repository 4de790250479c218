#include "report/calls_text.h"

#include "report/labels.h"
#include "report/outline.h"
#include "report/text.h"
#include <string.h>

// The cells of a line, up to those of the tree's columns.
enum { CELL_BAR = 2, CELL_SELF, CELL_CALLS, FIRST_COLUMN_CELL };

enum {
    ROOM_FOR_FUNCTIONS = 28, // what the numbers leave of a terminal's width
    ROOM_FOR_STACKS = 40,
    MOST_INDENTS = 16,
};

struct call_table {
    const struct call_tree *tree;
    const struct text_style *style;
    const uint64_t *inclusive; // by stack
    struct columns columns;
};

static void add_heading(struct call_table *table, const char *subject)
{
    struct columns *columns = &table->columns;

    columns_new_line(columns);
    columns_right(columns, INK_FAINT, "inclusive");
    columns_right(columns, INK_FAINT, "share");
    columns_bar(columns, table->style, 0, 0);
    columns_right(columns, INK_FAINT, "self");
    columns_right(columns, INK_FAINT, "calls");
    ARRAY_FOR_EACH(column, table->tree->columns)
        columns_right(columns, INK_FAINT, "%s", column->title);
    columns_left(columns, INK_FAINT, "%s", subject);
}

static void add_figures(struct call_table *table, const uint64_t *inclusive, uint64_t self,
                        uint64_t calls)
{
    struct columns *columns = &table->columns;

    columns_new_line(columns);
    columns_count(columns, INK_STRONG, inclusive[0]);
    columns_percent(columns, inclusive[0], table->inclusive[EMPTY_STACK]);
    columns_bar(columns, table->style, inclusive[0], table->inclusive[EMPTY_STACK]);
    columns_count(columns, INK_PLAIN, self);
    columns_count(columns, INK_PLAIN, calls);
    for (size_t i = 1; i < table->tree->stacks.width; i++)
        columns_count(columns, INK_PLAIN, inclusive[i]);
}

// Hides the cell if the names lack room, and says whether it did.
static bool make_room(struct call_table *table, size_t cell, size_t room)
{
    size_t numbers = FIRST_COLUMN_CELL + table->tree->columns.count, width = table->style->width;
    bool is_tight = width && columns_width(&table->columns, numbers) + room > width;

    if (is_tight)
        columns_hide(&table->columns, cell);
    return is_tight;
}

// Gives up the bars, and then the tree's columns from the left. Returns how many of those went.
static size_t fit_columns(struct call_table *table, size_t room)
{
    size_t hidden = 0;

    make_room(table, CELL_BAR, room);
    while (hidden < table->tree->columns.count &&
           make_room(table, FIRST_COLUMN_CELL + hidden, room))
        hidden++;
    return hidden;
}

static void write_functions(FILE *out, struct call_table *table)
{
    const struct call_tree *tree = table->tree;
    size_t shown = text_rows_shown(table->style, tree->functions.count);
    struct labels labels = {0};

    labels_add_calls(&labels, tree);
    add_heading(table, "function");
    for (size_t i = 0; i < shown; i++) {
        const struct call_function *function = &tree->functions.items[i];
        struct part label = labels_shorten_call(&labels, function);

        add_figures(table, function->inclusive, function->self[0], function->calls);
        text_add_part(&table->columns, BY_FUNCTION, &label);
    }
    labels_finish(&labels);

    size_t hidden = fit_columns(table, ROOM_FOR_FUNCTIONS);
    text_title_write(out, table->style, "calls", "each function with all that it called");
    fputc('\n', out);
    columns_write(&table->columns, out, table->style);
    columns_write_rest(out, table->style, tree->functions.count - shown);
    for (size_t i = 0; i < hidden; i++) {
        text_put(out, table->style, INK_FAINT, i ? ", " : "  no room for ");
        text_put(out, table->style, INK_FAINT, tree->columns.items[i].title);
    }
    if (hidden)
        fputc('\n', out);
}

// What comes before a line's name. `goes_on` says, for each level, whether a branch is to come.
// The caller frees the result.
static char *draw_branches(const struct outline_line *line, const bool *goes_on, bool unicode)
{
    static const char *const pieces[][2][2] = {
        {{"  ", "| "}, {"`-", "|-"}},
        {{"  ", "│ "}, {"└ ", "├ "}},
    };
    char text[MOST_INDENTS * sizeof "│ "] = "", *end = text;

    for (uint32_t level = 1; level <= line->level && level <= MOST_INDENTS; level++)
        end = stpcpy(end, pieces[unicode][level == line->level && line->is_branch][goes_on[level]]);
    if (line->level <= MOST_INDENTS)
        return xstrdup(text);
    return xasprintf("%s[%u] %s", text, line->level,
                     line->is_branch ? pieces[unicode][1][line->has_sibling] : "");
}

static void add_outline_line(struct call_table *table, const struct outline_line *line,
                             const char *branches)
{
    const struct stack_tree *stacks = &table->tree->stacks;
    const struct stack_node *node = stack_tree_node(stacks, line->stack);

    if (line->skipped) {
        columns_new_line(&table->columns);
        for (size_t i = 0; i < FIRST_COLUMN_CELL + table->tree->columns.count; i++)
            columns_right(&table->columns, INK_PLAIN, "%s", "");
        columns_left(&table->columns, INK_FAINT, "%s... %s frames", branches,
                     DIGIT_GROUPS(line->skipped));
        return;
    }
    add_figures(table, &table->inclusive[line->stack * stacks->width], node->costs[0], node->calls);
    columns_left(&table->columns, INK_PLAIN, "%s%s", branches,
                 table->tree->functions.items[node->frame].name);
}

static void write_stacks(FILE *out, struct call_table *table)
{
    outline_lines lines = outline_of(&table->tree->stacks, table->inclusive, table->style->top);
    size_t left_out = table->tree->stacks.count - 1;
    bool goes_on[MOST_INDENTS + 1] = {0};

    add_heading(table, "stack");
    ARRAY_FOR_EACH(line, lines) {
        if (line->is_branch && line->level <= MOST_INDENTS)
            goes_on[line->level] = line->has_sibling;

        char *branches = draw_branches(line, goes_on, table->style->unicode);
        add_outline_line(table, line, branches);
        free(branches);
        left_out -= !line->skipped;
    }
    ARRAY_FINISH(lines);

    fit_columns(table, ROOM_FOR_STACKS);
    make_room(table, CELL_SELF, ROOM_FOR_STACKS);
    text_title_write(out, table->style, "call stacks",
                     "a line that starts no branch is called by the one above");
    fputc('\n', out);
    columns_write(&table->columns, out, table->style);
    columns_write_rest(out, table->style, left_out);
    if (table->tree->is_folded) {
        text_put(out, table->style, INK_BAD, "  folded:");
        fputs(" a recursive call is counted at its function's first frame, and a long\n"
              "  chain of tail calls may be cut short; the figures of each function are exact\n",
              out);
    }
}

void calls_text_write(FILE *out, const struct call_tree *tree, const struct text_style *style)
{
    uint64_t *inclusive = stack_tree_inclusive(&tree->stacks);
    struct call_table table = {tree, style, .inclusive = inclusive};

    write_functions(out, &table);
    write_stacks(out, &table);
    free(inclusive);
}
