// Reads a perf map as it grows: a line for each piece of code, with its address and size in
// hexadecimal and then its name.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "symbols/generated/announcements.h"

// Zeroed, it has read nothing.
struct perf_map {
    struct announcements names;
    unsigned faults; // lines that made no sense

    off_t offset;     // of the first byte that is yet to be read
    bool is_in_fault; // that byte is in a line that is too long
    char tail[64];    // the bytes before it, by which a file that is written anew is told
    size_t tail_size;
};

// Reads the lines that are new at `time`. One without a newline waits, unless this read `is_last`.
void perf_map_read(struct perf_map *map, int fd, uint64_t time, bool is_last);
