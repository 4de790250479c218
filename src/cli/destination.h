// The files that a report is written to, as --format, -o and -i choose them.
#pragma once

#include "cli/options.h"
#include "output/output.h"
#include "report/saved/diff.h"

struct destination_file {
    struct output *output;
    const struct xtrace_counter *counter; // with --format=pin, the one whose file it is
};

struct destination {
    const struct options *options;
    ARRAY(struct destination_file) files; // one, except with --format=pin
};

// Opens the files for a report of these counters. `pid` is the program's, or 0 if none runs.
// On failure, prints why and returns false. Either way, the caller finishes `destination`.
bool destination_open(struct destination *destination, const struct options *options,
                      const counter_list *counters, pid_t pid);

// On failure, prints why and returns false.
bool destination_write(const struct destination *destination, const struct report *report);

// For text, JSON, CSV and HTML. On failure, prints why and returns false.
bool destination_write_diff(const struct destination *destination, const struct diff *diff);

// Accepts a zeroed destination.
void destination_finish(struct destination *destination);
