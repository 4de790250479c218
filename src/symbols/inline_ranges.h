// Which inlined copy of a function each address of one compilation unit belongs to.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/lines.h"
#include "util/array.h"
#include "util/map.h"
#include "util/pool.h"

// One place at which a function was inlined.
struct inline_instance {
    Dwarf_Die die;
    struct inline_instance *outer;    // NULL if it lies right in a function
    const struct inline_scope *scope; // NULL until it is asked for
};

// From here up to the next one's start.
struct inline_stretch {
    uint64_t start;
    struct inline_instance *innermost; // or NULL
};

// Zeroed, it is empty. It is never freed.
struct inline_ranges {
    ARRAY(struct inline_stretch) stretches; // by address
    struct map entries; // the addresses of out-of-line functions, by where die_declaration lies
    struct pool pool;
};

// False if the unit is damaged. What is sound has been read all the same.
bool inline_ranges_read(struct inline_ranges *ranges, const struct lines *lines, Dwarf_Die *unit);

// The innermost instance at an ELF virtual address, or NULL.
struct inline_instance *inline_ranges_find(const struct inline_ranges *ranges, uint64_t address);
