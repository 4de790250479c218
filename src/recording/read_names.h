// Reads the records of modules, source lines and inlined functions, and hands their facts to
// src/symbols. A fault shows in the cursor, and then nothing is defined.
#pragma once

#include "path/inventory.h"
#include "recording/bytes.h"
#include "symbols/facts.h"

// Zeroed but for `inventory`, it is ready for use.
struct name_reader {
    struct inventory *inventory;
    struct module_facts next; // of the module that is yet to be defined
    ARRAY(const struct xtrace_module *) modules;
    ARRAY(const char *) files;
    ARRAY(const struct inline_scope *) scopes;
    unsigned line; // the last that was read
};

// Returns false if `kind` is not a record that this file reads. `last` is the last instruction so
// far, or NULL.
bool read_name_record(struct name_reader *reader, uint64_t kind, struct cursor *record,
                      const struct xtrace_insn *last);

void name_reader_finish(struct name_reader *reader);
