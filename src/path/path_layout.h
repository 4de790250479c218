// Which values a path needs, and how its addresses follow from them. A register is recorded when
// it is first needed, and again only after it has changed by an amount that is not a constant.
#pragma once

#include "path/path.h"

enum {
    INSTR_MOST_ACCESSES = 16,
    INSTR_MOST_WORDS = 32,
    INSTR_MOST_VALUES = 32, // One instruction alone may have this many, with the values of an AMX
                            // tile or of `xsave`.
    STEP_MOST_WORDS = 256
};

// Room for the arrays of one path.
struct path_layout {
    struct path_instr instrs[PATH_MOST_INSTRS];
    struct path_access accesses[PATH_MOST_INSTRS * INSTR_MOST_ACCESSES];
    struct source sources[PATH_MOST_INSTRS * INSTR_MOST_WORDS];
    struct path_value values[PATH_MOST_INSTRS * INSTR_MOST_VALUES];
    bool with_values;
};

// The result, which has no number, points into `layout`.
struct path path_lay_out(struct path_layout *layout, const struct path_instr *instrs, size_t count,
                         bool with_addresses);

// Whether an address of the instruction is more than a 64-bit sum of its parts. Such an address
// is a SOURCE_ADDRESS, and so is that of each lane of a gather or scatter, in consecutive words.
bool path_needs_evaluation(const struct xtrace_op *op);

// The most words that values add to the record of an instruction.
unsigned path_most_value_words(const struct xtrace_op *op);
