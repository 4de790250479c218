// The marks of <xtrace/marks.h> for named regions. Each is `nop [rdi + DISPLACEMENT]`.
//
// In the cache they cost no stop. A mark that begins a region is the last instruction of its path,
// and one that ends a region is the first, so that a notice fits between two path records. The name
// goes through the ring ahead of its path record, in a *name record*.
#pragma once

#include <string.h>

#include "engine/code/code.h"

// By the last byte.
enum region_mark {
    NO_REGION_MARK,
    BEGINS_WITH_STRING = 'B',
    BEGINS_WITH_BYTES = 'N',
    ENDS_REGION = 'E'
};

enum {
    NAME_RECORD = INT32_MAX, // its first word, where a path record has the path's number
    NAME_RECORD_WORDS = 32,
    // A name this long has its mark passed by the tracer. Each byte is stored as a word, which
    // takes the last word of the record.
    NAME_RECORD_TEXT = (NAME_RECORD_WORDS - 2) * sizeof(uint64_t),
};

static inline enum region_mark region_mark_in(const uint8_t *bytes)
{
    static const char prefix[] = "\x0f\x1f\x87xtr";
    uint8_t last = bytes[sizeof prefix - 1];

    if (memcmp(bytes, prefix, sizeof prefix - 1) != 0)
        return NO_REGION_MARK;
    return last == BEGINS_WITH_STRING || last == BEGINS_WITH_BYTES || last == ENDS_REGION
               ? last
               : NO_REGION_MARK;
}

// None, unless the run has a use for it.
static inline enum region_mark code_region_mark(const struct code *code)
{
    return code->is_mark ? region_mark_in(code->bytes) : NO_REGION_MARK;
}

static inline bool code_begins_region(const struct code *code)
{
    return code_region_mark(code) && code_region_mark(code) != ENDS_REGION;
}

// Whether one path cannot hold both of two consecutive instructions.
static inline bool region_edge_lies_between(const struct code *code, const struct code *next)
{
    return code_begins_region(code) || code_region_mark(next) == ENDS_REGION;
}
