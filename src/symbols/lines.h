// The source lines of one module, from DWARF.
#pragma once

#include <stdint.h>

#include <xtrace/insn.h>

#include "symbols/symbols.h"

struct lines;

// Reads the module's file, or its debug file. Never NULL; the result lives until xtrace exits.
struct lines *lines_read(const struct xtrace_module *module);

// `address` is an ELF virtual address.
struct source_line lines_find(struct lines *lines, uint64_t address);
