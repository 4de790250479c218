// Finding the rows in the text of a saved report: the objects of the arrays that may be very long.
// This knows just enough of JSON to see where they begin and end. All checking is the parser's.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "tables/report.h"

// Those below BY_KEY_COUNT are the breakdowns, by their enum by_key.
enum row_list {
    LIST_OF_STACKS = BY_KEY_COUNT,
    OTHER_LIST,
};

struct scanned_string {
    char text[16]; // only how it begins, if it is longer
    size_t length;
};

// Zeroed, it is at the start of a file.
struct row_scan {
    size_t depth;
    bool in_string, escaped;
    struct scanned_string last, outer_key;
    enum row_list list; // the array that is open, or that the open row is in
    bool in_row;
};

// Takes the next byte. `in_row` is set by a row's opening brace, and cleared by its closing one.
void row_scan_byte(struct row_scan *scan, char byte);
