// The source lines of one module, from DWARF or from Go's own table.
#pragma once

#include <stdint.h>

#include <elfutils/libdw.h>
#include <xtrace/insn.h>

#include "symbols/go_table.h"
#include "symbols/lack.h"
#include "symbols/symbols.h"

struct lines;

// Reads the module's file, or its debug file. Never NULL; the result lives until xtrace exits.
// `go` may be NULL. `lack` is cleared if there are lines, and set if they cannot be read.
struct lines *lines_read(const struct xtrace_module *module, const struct go_table *go,
                         struct lack *lack);

// `address` is an ELF virtual address.
struct source_line lines_find(struct lines *lines, uint64_t address);

// Whether any of the lines come from DWARF.
bool lines_have_dwarf(const struct lines *lines);

// Finds the compilation unit that has lines for an address. Discarded code is in none.
bool lines_unit(const struct lines *lines, uint64_t address, Dwarf_Die *unit);

// As dwarf_formstring, for an attribute from this module's DWARF.
const char *lines_string(const struct lines *lines, Dwarf_Attribute attribute);

// Its .debug_frame, or NULL.
Dwarf_CFI *lines_frame_rules(const struct lines *lines);
