// Reads a jitdump file as it grows. Its layout is in tools/perf/Documentation/
// jitdump-specification.txt of Linux.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "symbols/generated/announcements.h"

// Zeroed, it has read nothing.
struct jitdump {
    struct announcements names;
    bool is_damaged; // nothing after the damage is read

    off_t offset; // of the next record; 0 before the header
    bool has_our_clock;
    struct map by_index; // the announcements of code that may move
};

// Reads the whole records that are new at `time`, when the file has `size` bytes.
void jitdump_read(struct jitdump *dump, int fd, off_t size, uint64_t time);
