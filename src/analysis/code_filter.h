// --only-module and --only-opcode: whether an instruction is one to count.
#pragma once

#include <stdbool.h>

#include <xtrace/insn.h>

#include "util/array.h"
#include "util/map.h"

struct code_patterns {
    ARRAY(char *) globs; // if empty, everything passes
    struct map answers;  // cached results, by the address of the path or mnemonic
    bool matched;        // some instruction has matched a glob
};

// Zeroed, it accepts everything. An instruction must match one glob of each kind that has any.
struct code_filter {
    struct code_patterns modules, opcodes;
};

// A glob for a file's path or base name.
void code_filter_add_module(struct code_filter *filter, const char *glob);
// A glob for a mnemonic, in either case. Conditions may have any of their names: je is jz.
void code_filter_add_opcode(struct code_filter *filter, const char *glob);

// Whether it has any glob. Accepts NULL.
bool code_filter_is_set(const struct code_filter *filter);

bool code_filter_accepts(struct code_filter *filter, const struct xtrace_insn *insn);

// After the run: warns of each glob for modules that has matched nothing, if others have.
void code_filter_warn_of_unmatched(const struct code_filter *filter);

// For when records that it has judged are freed.
void code_filter_forget_answers(struct code_filter *filter);

void code_filter_finish(struct code_filter *filter);
