// Symbols for the stubs of a procedure linkage table, which no symbol table lists.
#pragma once

#include <gelf.h>

#include "symbols/table.h"

// The table must hold the file's other symbols already, for the names of IFUNCs.
void plt_add_symbols(struct table *table, Elf *elf);
