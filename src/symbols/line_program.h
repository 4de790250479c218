// Runs the programs in .debug_line, of DWARF 2 to 5, a sequence at a time.
//
// libdw sorts the rows of all of a unit's sequences together. Those of code that the linker
// discarded begin at address 0, and can then no longer be told from the live ones that they reach.
#pragma once

#include "symbols/scanner.h"
#include "util/array.h"

struct line_program {
    struct scanner code; // what is still to run
    struct scanner operand_counts;
    uint8_t address_unit, line_range, first_special;
    int8_t line_base;
};

struct line_row {
    uint64_t address;
    uint32_t file, line;
};

typedef ARRAY(struct line_row) line_rows;

// `bytes` begin at the program's header. False if that is damaged.
bool line_program_init(struct line_program *program, struct scanner bytes);

// Replaces the rows with those of the next sequence, the last of which only gives its end.
// False if there is none.
bool line_program_next(struct line_program *program, line_rows *rows);
