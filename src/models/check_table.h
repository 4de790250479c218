// The caches' side of the inline form of the models.
//
// Translated code works I1 and D1 itself, with a *check* for each fetch, access or run of accesses
// that lie close together. It leaves the last level, and the counting, to the tracer. For that,
// a check that misses makes a *report*.
#pragma once

#include "models/core_model.h"
#include "models/miss_counts.h"
#include "models/model_steps.h"
#include "util/array.h"

// A check's tag is an index in the table's `touches`, above the bits of the check's size less 1.
enum { TAG_SIZE_BITS = 6, MOST_CHECKED_BYTES = 1 << TAG_SIZE_BITS };

struct miss_report {
    uint32_t tag;
    uint32_t missed; // bit 0 for the check's first line, and bit 1 for a second
    uint64_t address;
};

enum check_kind {
    CHECK_PLAIN,
    CHECK_LANE,  // of a gather or scatter, if that lane was active
    CHECK_ROUND, // of one operand of a string instruction, in each round
    CHECK_WIDE,  // of an access that is too large for translated code
};

struct cache_check {
    struct cache_step range; // all that it covers
    uint32_t tag;
    uint16_t first_step, step_count;
    uint8_t kind; // enum check_kind
};

// One of the fetches or accesses of a check.
struct check_touch {
    uint32_t miss; // an index in the table's `misses`
    // In a check's first touch: the like of `newest` for the checks that came before it.
    uint32_t older;
    uint8_t offset, size, line_bits;
    bool is_last;
    // What the last level sees: all of an instruction, though a fetch may cover only a part.
    int8_t whole_offset;
    uint8_t whole_size;
};

// Zeroed, it is empty.
struct check_table {
    ARRAY(struct check_touch) touches;
    struct miss_counts misses;
    // By the `miss` of their first touch: the index of that touch in the newest such check, plus 1.
    ARRAY(uint32_t) newest;
};

enum { MOST_CHECKS = PATH_MOST_INSTRS * (1 + INSTR_MOST_ACCESSES) };

// All that the models have to do for a path.
struct model_work {
    struct model_steps steps;
    unsigned check_count;
    struct cache_check checks[MOST_CHECKS];
    struct step_room room;
};

// For a path's first `count` instructions. `taken` says which way the last of them went.
void model_work_plan(struct model_work *work, struct check_table *table,
                     const struct model_settings *settings, const struct path *path, unsigned count,
                     bool taken);
// Takes what has missed through the last level, and counts it. Any bytes are safe to give.
void check_table_take_reports(struct check_table *table, struct last_level *last,
                              const struct miss_report *reports, size_t count);
void check_table_finish(struct check_table *table);
