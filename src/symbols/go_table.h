// The table of functions and lines that every Go program carries for its own tracebacks, however
// it was stripped: the pclntab, in its form since Go 1.18.
#pragma once

#include "symbols/symbols.h"
#include "symbols/table.h"

struct go_table;

// NULL if the file has none. The result points into libelf's memory.
struct go_table *go_table_read(Elf *elf);

void go_table_add_symbols(const struct go_table *go, struct table *table);

// `address` is an ELF virtual address.
struct source_line go_table_line(const struct go_table *go, uint64_t address);
