// The symbols of one module, by ELF virtual address. Names point into libelf's memory.
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"

// Of the symbols at one address, the kind that comes first here gives the name.
enum symbol_kind {
    SYMBOL_RESOLVER, // of an IFUNC
    SYMBOL_FUNCTION,
    SYMBOL_STUB,  // in a PLT, named after its target
    SYMBOL_LABEL, // in assembly code, with no type
    SYMBOL_SECTION,
    SYMBOL_OBJECT,
};

struct symbol {
    uint64_t start, end;
    const char *name;
    const char *version; // NULL unless the symbol has one that is not the default
    uint8_t kind;        // enum symbol_kind
    uint8_t binding;     // STB_LOCAL, STB_GLOBAL or STB_WEAK
    bool sized;          // if false, the symbol has no size and `end` is the end of its section
};

typedef ARRAY(struct symbol) symbol_list;

// A stretch of code that belongs to one symbol.
struct symbol_range {
    uint64_t start, end;
    const struct symbol *symbol;
};

// Zeroed, it is empty.
struct table {
    symbol_list symbols; // once indexed: by address, the best of each set of aliases first
    ARRAY(struct symbol_range) ranges; // by address, not overlapping
    symbol_list objects;               // of data; once indexed, in the order of `symbols`
};

// Adds what the file's symtab and dynsym hold, as far as they are sound.
void table_add_symbols(struct table *table, Elf *elf);

// The best name of the IFUNC whose resolver is at the address, or NULL. Needs no index.
const char *table_resolver_name(const struct table *table, uint64_t address);

// To be called once, after all symbols are added.
void table_index(struct table *table);

// The last range that starts at or before the address, though it may end before it; or NULL.
const struct symbol_range *table_range_before(const struct table *table, uint64_t address);

// The data object that holds the address, or NULL.
const struct symbol *table_object_at(const struct table *table, uint64_t address);
