// The spans (path/line_span.h) that a fragment's first instructions have accessed, as sums of the
// registers that hold after them. Accesses that lie close together share a span.
//
// Spans are checked after their accesses, in front of the next instruction that replaces all the
// flags, or else at the exit. A register that an unchecked span needs is saved before the program
// changes it. The translator and a thread that has stopped both go by this list.
#pragma once

#include "engine/cache/translate/fragment.h"
#include "path/line_span.h"

// A term is a general register's number, or one of these.
enum { TERM_NONE = GENERAL_COUNT, FIRST_SAVED_TERM };

enum { MOST_SPANS = INSTR_MOST_SPANS * FRAGMENT_MOST_INSTRS, MOST_SAVED_TERMS = 3 * MOST_SPANS };

// It begins at base + index * scale + offset, plus the base of fs if `uses_fs`.
struct span_formula {
    uint64_t offset;
    uint16_t base, index; // terms
    uint8_t scale, size;
    // If a mask leaves parts out: the bytes of one, and the saved term with a bit for each that was
    // accessed. Otherwise 0. The span then reaches only from the first of those to the last.
    uint8_t part_size;
    uint16_t parts;
    bool uses_fs;
    bool is_checked;
};

struct span_list {
    unsigned done; // how many instructions it has followed
    unsigned count, unchecked, saved_terms;
    uint16_t registers; // that may be terms
    struct span_formula spans[MOST_SPANS];
};

// Whether spans are checked in front of the instruction.
static inline bool instr_checks_spans(const struct fragment_instr *instr)
{
    const struct shape *shape = code_shape(instr->code);

    return shape_kills_flags(shape) && !shape->keeps_carry;
}

// Whether the instruction's active lanes are saved before it runs, as the next saved term.
bool instr_saves_lanes(const struct fragment_instr *instr);

// Makes the list that holds once `done` instructions have completed.
void span_list_init(struct span_list *list, const struct fragment *fragment, unsigned done);

// Takes it past one more. Returns the registers that have to be saved before that one runs. They
// become the saved terms after that, in the order of their numbers.
uint16_t span_list_advance(struct span_list *list, const struct fragment *fragment);
