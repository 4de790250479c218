// What is read from a module's files to name its code, in a form that a recording can store and
// later supply in place of the files.
#pragma once

#include "symbols/function_starts.h"
#include "symbols/lack.h"
#include "symbols/symbols.h"
#include "symbols/table.h"

struct module_table;

// Zeroed, it is empty.
struct module_facts {
    bool generated; // the program generated this code, so no file describes it
    ARRAY(GElf_Phdr) segments;
    struct table table;
    struct function_starts starts;
    struct lack no_names, no_lines;
    struct lack no_inlined; // a fault may show only when the code that it concerns is asked about
};

// The result lives until xtrace exits.
const struct module_facts *symbols_facts(const struct xtrace_module *module);

// Its symbols alone, for which no lines are read.
const struct table *symbols_table(const struct xtrace_module *module);

// As symbols_line, with no note if there are no lines.
struct source_line symbols_line_quietly(const struct xtrace_module *module, uint64_t offset);

// The same for symbols_inline_scope.
const struct inline_scope *symbols_inline_scope_quietly(const struct xtrace_module *module,
                                                        uint64_t offset);

// Answers questions about the module, of which none has been asked yet, from these facts and never
// from files. Takes over their arrays. The table is not indexed yet.
void symbols_adopt(const struct xtrace_module *module, const struct module_facts *facts);

// An adopted module has only the lines that are given here.
void symbols_adopt_line(const struct xtrace_module *module, uint64_t offset,
                        struct source_line line);

// Likewise for inlined functions: their scopes, the places in them, and why some are missing.
const struct inline_scope *symbols_adopt_scope(struct inline_scope scope);
void symbols_adopt_inlined(const struct inline_scope *scope, uint64_t offset);
void symbols_adopt_inlined_lack(const struct xtrace_module *module, struct lack lack);

// Frees all that is known of the table's modules, which were all adopted, and the modules too.
void symbols_release_adopted(struct module_table *modules);

// For facts that were not adopted after all.
void module_facts_finish(struct module_facts *facts);
