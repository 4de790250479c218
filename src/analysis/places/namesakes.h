// Names that tell apart the functions of a module that have one symbol name, as static functions of
// different source files may.
#pragma once

#include <xtrace/insn.h>

#include "symbols/symbols.h"
#include "util/map.h"

// Zeroed, it is ready.
struct namesakes {
    struct map modules; // the modules that have been searched for namesakes
    struct map names;   // by struct function, for those that have a namesake; and by scope
};

// The name of the function at a place, such as "init", or "init [2 of 3]" for the second in order
// of address. The number does not depend on which of them ran. It lives until xtrace exits.
const char *namesakes_name(struct namesakes *namesakes, const struct xtrace_module *module,
                           uint64_t offset);

// The name of an inlined function, which is that of its out-of-line copy if it has one.
const char *namesakes_scope_name(struct namesakes *namesakes, const struct inline_scope *scope);

void namesakes_finish(struct namesakes *namesakes);
