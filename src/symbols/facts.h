// What is read from a module's files to name its code, in a form that a recording can store and
// later supply in place of the files.
#pragma once

#include "symbols/lack.h"
#include "symbols/symbols.h"
#include "symbols/table.h"
#include "symbols/unwind.h"

// Zeroed, it is empty.
struct module_facts {
    bool generated; // the program generated this code, so no file describes it
    ARRAY(GElf_Phdr) segments;
    struct table table;
    struct function_starts starts;
    struct lack no_names, no_lines;
};

// The result lives until xtrace exits.
const struct module_facts *symbols_facts(const struct xtrace_module *module);

// As symbols_line, with no note if there are no lines.
struct source_line symbols_line_quietly(const struct xtrace_module *module, uint64_t offset);

// Answers questions about the module, of which none has been asked yet, from these facts and never
// from files. Takes over their arrays. The table is not indexed yet.
void symbols_adopt(const struct xtrace_module *module, const struct module_facts *facts);

// An adopted module has only the lines that are given here.
void symbols_adopt_line(const struct xtrace_module *module, uint64_t offset,
                        struct source_line line);

// For facts that were not adopted after all.
void module_facts_finish(struct module_facts *facts);
