// Everything that was counted for a run, or for a part of it: the instruction total, and one sheet
// for each counter.
#pragma once

#include <xtrace/counter.h>

#include "util/array.h"

typedef ARRAY(const struct xtrace_counter *) counter_list;

struct counts {
    uint64_t instructions;
    uint64_t entries; // of a named region; otherwise 0
    size_t sheet_count;
    struct xtrace_sheet **sheets;
};

// One reported cell, and the parts of its JSON path. `table` and `row` may be NULL.
struct cell {
    const char *counter, *table, *row;
    const struct xtrace_column *column;
    uint64_t value;
};

typedef ARRAY(struct cell) cell_list;

// A cell that summarises its counter where there is little room, as in a row of --by.
struct headline {
    const struct xtrace_column *column;
    uint32_t sheet, table;
};

typedef ARRAY(struct headline) headline_list;

bool counter_list_has(const counter_list *counters, const struct xtrace_counter *counter);

void counts_init(struct counts *counts, const counter_list *counters);
void counts_finish(struct counts *counts);

// Drops the sheets of all other counters.
void counts_keep(struct counts *counts, const counter_list *counters);

// The counter's sheet, or NULL.
struct xtrace_sheet *counts_sheet(const struct counts *counts, const char *counter);

// `counts` has a sheet for each counter of `sum`, and may have more.
void counts_add(struct counts *sum, const struct counts *counts);

// Every reported cell, in the order of the JSON. The caller finishes the array.
cell_list counts_cells(const struct counts *counts);

// Whether they have the same cells, in the same order and with the same values.
bool counts_are_identical(const struct counts *one, const struct counts *other);

// Such as "regcount.registers.rax.reads". The caller frees it.
char *cell_path(const struct cell *cell);

// The number at a path. False if there is none.
bool counts_find(const struct counts *counts, const char *path, uint64_t *value);

// False if the ratio has no value here.
bool counts_ratio(const struct counts *counts, const struct xtrace_ratio *ratio, double *value);

// The caller finishes the array.
headline_list headlines_of(const counter_list *counters, bool events_only);
uint64_t counts_headline(const struct counts *counts, const struct headline *headline);
