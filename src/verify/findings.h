// The results of --verify's checks: how many passed, and the mismatches.
#pragma once

#include "util/array.h"
#include "verify/execution.h"

enum check {
    CHECK_NEXT_RIP,
    CHECK_REGISTER,
    CHECK_READ, // these four are the kinds of access
    CHECK_READ2,
    CHECK_WRITE,
    CHECK_READ_WRITE,
    CHECK_ACCESS_COUNT,
    CHECK_MAPPED,
    CHECK_UNCHANGED,
    CHECK_EXTENT,
    CHECK_LOAD,
    CHECK_STORE,
    CHECK_REGISTER_VALUE, // these two need values to be recorded
    CHECK_ACCESS_VALUE,
    CHECK_COUNT,
};

struct mismatch {
    enum check check;
    // The memory on which it rests, if any: whoever else can change that may be the cause.
    const struct touch *touches[2];
    char *text; // what the record predicted, and what was found
};

// Zeroed, it is empty.
struct findings {
    uint64_t passed[CHECK_COUNT];
    ARRAY(struct mismatch) mismatches;
};

// Counts the check if it `holds`, which it returns.
bool findings_passes(struct findings *findings, enum check check, bool holds);

// Returns the new mismatch, valid until the next one.
struct mismatch *findings_fail(struct findings *findings, enum check check,
                               const struct touch *touch, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

// Forgets the mismatches, and keeps the counts.
void findings_clear(struct findings *findings);

// A little-endian value of up to 64 bytes, as "0x1f", valid until the end of the calling block.
#define VALUE_TEXT(bytes, size) value_text((char[VALUE_TEXT_SIZE]){0}, bytes, size)
#define VALUE_TEXT_SIZE (sizeof "0x" + 2 * 64)
const char *value_text(char text[VALUE_TEXT_SIZE], const void *bytes, size_t size);
