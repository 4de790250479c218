#include "report/text_table.h"

#include <string.h>

#include "tables/intern.h"

// A named row, or a group of them.
struct ranked_row {
    const char *name;
    uint64_t *cells;
    uint64_t rank;
    uint64_t group;
    size_t members, first; // of a group: how many rows, and where the first is in order of rank
};

typedef ARRAY(struct ranked_row) ranked_row_list;

struct view {
    const struct xtrace_sheet *sheet;
    const struct xtrace_table *table;
    const struct text_style *style;
    uint64_t *whole; // the totals that percentages refer to
    uint64_t longest_bar;
    struct columns columns;
};

static uint64_t rank_of(const struct xtrace_table *table, const uint64_t *cells)
{
    uint64_t rank = 0;

    for (uint32_t i = 0; i < table->column_count; i++)
        rank += table->columns[i].flags & XTRACE_RANKS ? cells[i] : 0;
    return rank;
}

static void add_heading(struct view *view)
{
    columns_new_line(&view->columns);
    columns_left(&view->columns, INK_FAINT, "%s", view->table->title ? view->table->title : "");
    for (uint32_t i = 0; i < view->table->column_count; i++) {
        const struct xtrace_column *column = &view->table->columns[i];

        if (column->flags & XTRACE_UNLISTED)
            continue;
        (column->kind == XTRACE_TEXT ? columns_left : columns_right)(
            &view->columns, INK_FAINT, "%s", column->title ? column->title : column->key);
        if (column->flags & (XTRACE_SHARE | XTRACE_OF_PREVIOUS))
            columns_right(&view->columns, INK_FAINT,
                          column->flags & XTRACE_SHARE ? "share" : "rate");
    }
}

static void add_row(struct view *view, const char *name, unsigned depth, enum ink ink,
                    const uint64_t *cells)
{
    struct columns *columns = &view->columns;

    columns_new_line(columns);
    columns_left(columns, ink, "%*s%s", 2 * depth, "", name);
    for (uint32_t i = 0; i < view->table->column_count; i++) {
        const struct xtrace_column *column = &view->table->columns[i];

        if (column->flags & XTRACE_UNLISTED)
            continue;
        if (column->kind == XTRACE_TEXT)
            columns_left(columns, ink, "%s", cells[i] ? interned_text(cells[i]) : "");
        else
            columns_count(columns, ink, cells[i]);
        if (column->flags & XTRACE_SHARE)
            columns_percent(columns, cells[i], view->whole[i]);
        else if (column->flags & XTRACE_OF_PREVIOUS)
            columns_percent(columns, cells[i], i ? cells[i - 1] : 0);
    }
    columns_bar(columns, view->style, rank_of(view->table, cells), view->longest_bar);
}

static void add_fixed_rows(struct view *view, const sheet_row_list *rows)
{
    const struct xtrace_table *table = view->table;
    bool nested = rows->count > 1 && table->rows[1].depth;

    for (size_t i = 0; i < rows->count; i++) {
        uint64_t rank = rank_of(table, rows->items[i].cells);

        if (!table->rows[i].depth)
            sheet_add_cells(table, view->whole, rows->items[i].cells);
        // A total above its parts gets no bar, which leaves the room to them.
        if ((i || !nested) && rank > view->longest_bar)
            view->longest_bar = rank;
    }
    for (size_t i = 0; i < rows->count; i++) {
        const struct xtrace_row *row = &table->rows[i];

        add_row(view, row->title ? row->title : row->key, row->depth,
                nested && !row->depth ? INK_STRONG : INK_PLAIN, rows->items[i].cells);
    }
}

static int compare_ranks(const void *left_pointer, const void *right_pointer)
{
    const struct ranked_row *left = left_pointer, *right = right_pointer;

    if (left->rank != right->rank)
        return left->rank > right->rank ? -1 : 1;
    return strverscmp(left->name, right->name);
}

// A row that has no group makes one of its own.
static ranked_row_list sum_groups(const struct xtrace_table *table, const ranked_row_list *ranked)
{
    ranked_row_list groups = {0};

    ARRAY_FOR_EACH(row, *ranked) {
        size_t at = row->group ? 0 : groups.count;

        while (at < groups.count && groups.items[at].group != row->group)
            at++;
        if (at == groups.count) {
            ARRAY_PUSH(groups, (struct ranked_row){
                                   .name = row->group ? interned_text(row->group) : row->name,
                                   .cells = xcalloc(table->column_count, sizeof(uint64_t)),
                                   .group = row->group,
                                   .first = row - ranked->items,
                               });
        }
        sheet_add_cells(table, groups.items[at].cells, row->cells);
        groups.items[at].rank += row->rank;
        groups.items[at].members++;
    }
    ARRAY_SORT(groups, compare_ranks);
    return groups;
}

// Of a group with several rows, lists those among the first `top` of `ranked`. Returns how many
// rows it has listed.
static size_t add_group(struct view *view, const struct ranked_row *group,
                        const ranked_row_list *ranked, size_t top)
{
    size_t listed = 0;

    if (group->members == 1) {
        add_row(view, ranked->items[group->first].name, 0,
                view->table->group ? INK_STRONG : INK_PLAIN, group->cells);
        return 1;
    }
    add_row(view, group->name, 0, INK_STRONG, group->cells);
    for (size_t i = group->first; i < top; i++) {
        if (ranked->items[i].group == group->group) {
            add_row(view, ranked->items[i].name, 1, INK_PLAIN, ranked->items[i].cells);
            listed++;
        }
    }
    return listed;
}

// Shows the groups that rank highest, and under them the rows that do. A group's line sums all of
// its rows. Returns how many rows are left out.
static size_t add_named_rows(struct view *view, const sheet_row_list *rows)
{
    const struct xtrace_table *table = view->table;
    size_t top = text_rows_shown(view->style, rows->count), listed = 0;
    ranked_row_list ranked = {0};

    ARRAY_FOR_EACH(row, *rows) {
        ARRAY_PUSH(ranked, (struct ranked_row){
                               .name = row->name,
                               .cells = row->cells,
                               .rank = rank_of(table, row->cells),
                               .group = sheet_group(view->sheet, table, row->name),
                           });
        sheet_add_cells(table, view->whole, row->cells);
    }
    ARRAY_SORT(ranked, compare_ranks);

    ranked_row_list groups = sum_groups(table, &ranked);
    for (size_t i = 0; i < groups.count; i++) {
        view->longest_bar = groups.items[0].rank;
        if (i < top)
            listed += add_group(view, &groups.items[i], &ranked, top);
        free(groups.items[i].cells);
    }
    ARRAY_FINISH(groups);
    ARRAY_FINISH(ranked);
    return rows->count - listed;
}

void text_table_write(FILE *out, const struct text_style *style, const struct xtrace_sheet *sheet,
                      uint32_t table)
{
    struct view view = {.sheet = sheet, .table = &sheet->counter->tables[table], .style = style};
    sheet_row_list rows = sheet_rows(sheet, table);
    size_t left_out = 0;

    if (!rows.count)
        return;
    view.whole = xcalloc(view.table->column_count, sizeof *view.whole);
    add_heading(&view);

    size_t bars = view.columns.lines.items[0].count;
    if (view.table->shape == XTRACE_FIXED_ROWS)
        add_fixed_rows(&view, &rows);
    else
        left_out = add_named_rows(&view, &rows);
    if (columns_width(&view.columns, bars + 1) > style->width)
        columns_hide(&view.columns, bars);

    fputc('\n', out);
    columns_write(&view.columns, out, style);
    columns_write_rest(out, style, left_out);
    free(view.whole);
    ARRAY_FINISH(rows);
}
