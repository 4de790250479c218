// What a function is called, going by its entry (DIE) in the DWARF.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/lines.h"

// The entry that declares a function, at the end of its abstract origins and specifications. All
// copies of one function in a unit have the same.
Dwarf_Die die_declaration(Dwarf_Die *function);

// These two look along the same chain, and give NULL if they find nothing.
const char *die_plain_name(const struct lines *lines, Dwarf_Die *function);
const char *die_mangled_name(const struct lines *lines, Dwarf_Die *function);

// The plain name after those of the namespaces, classes and functions around it. This is for
// functions with no mangled name, which GCC leaves out unless they are public. The caller frees it.
char *die_qualified_name(const struct lines *lines, Dwarf_Die *function);
