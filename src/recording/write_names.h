// Records what names need of a module: its symbols, and the source lines and inlined functions
// of the code that ran.
#pragma once

#include "recording/chunk_writer.h"
#include "symbols/symbols.h"

// Zeroed, it is ready for use.
struct name_writer {
    struct map modules, files, scopes; // their numbers
    struct map inlined_lacks;          // the last cause that was written, by module
    unsigned line;                     // the last that was written
};

// Returns the module's number, having defined it if it is new.
uint64_t write_module(struct name_writer *writer, struct chunk_writer *chunk_writer,
                      const struct xtrace_module *module);

// Likewise, but returns the number + 1, or 0 for NULL.
uint64_t write_scope(struct name_writer *writer, struct chunk_writer *chunk_writer,
                     const struct inline_scope *scope);

// These two follow the instruction's own record.
void write_lines(struct name_writer *writer, struct chunk_writer *chunk_writer,
                 const struct xtrace_insn *insn);
void write_inlined(struct name_writer *writer, struct chunk_writer *chunk_writer,
                   const struct xtrace_insn *insn);

void name_writer_finish(struct name_writer *writer);
