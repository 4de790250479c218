// One copy of a counter's tables.
#pragma once

#include <xtrace/counter.h>

#include "util/array.h"
#include "util/map.h"

struct xtrace_sheet {
    const struct xtrace_counter *counter;
    union {
        uint64_t *cells; // totals and fixed rows, row after row
        struct map rows; // named and working rows: number -> cells
    } tables[];
};

struct sheet_row {
    const char *name; // NULL for totals
    uint64_t *cells;
};

typedef ARRAY(struct sheet_row) sheet_row_list;

struct xtrace_sheet *sheet_create(const struct xtrace_counter *counter);
void sheet_destroy(struct xtrace_sheet *sheet);

// Adds one row's cells to another's, each in its column's way.
void sheet_add_cells(const struct xtrace_table *table, uint64_t *sum, const uint64_t *cells);

// Both are sheets of one counter.
void sheet_add(struct xtrace_sheet *sum, const struct xtrace_sheet *sheet);

// These two fail, with an error that names the counter, if it has given a value that no report can
// hold. The first checks all reported cells and groups. The second gives a named row's group, or 0.
void sheet_check(const struct xtrace_sheet *sheet);
uint64_t sheet_group(const struct xtrace_sheet *sheet, const struct xtrace_table *table,
                     const char *row);

// The rows that a table reports: fixed ones in their order, named ones by name, no working ones.
// The caller finishes the array.
sheet_row_list sheet_rows(const struct xtrace_sheet *sheet, uint32_t table);
