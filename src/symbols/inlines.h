// The functions that were inlined into one module's code, from its DWARF. A compilation unit is
// read at the first question about its code.
#pragma once

#include "symbols/lack.h"
#include "symbols/lines.h"
#include "symbols/table.h"
#include "util/map.h"
#include "util/pool.h"

// Zeroed but for the first four, it is ready. It is never freed.
struct inlines {
    const struct xtrace_module *module;
    const struct lines *lines;
    const struct table *table;
    struct lack *lack; // set when a unit turns out to be of no use

    struct map units;     // struct inline_ranges, by offset
    struct map functions; // a scope with no outer one, by where die_declaration lies
    struct map scopes;    // by a hash
    struct pool pool;
};

// The innermost scope at an ELF virtual address, or NULL.
const struct inline_scope *inlines_find(struct inlines *inlines, uint64_t address);

// The one scope with the `outer`, `symbol` and `entry` of `wanted`. Its symbol must last.
const struct inline_scope *inlines_intern(struct inlines *inlines, struct inline_scope wanted);
