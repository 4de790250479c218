// Reports made from canned instruction streams, with no process.
#pragma once

#include "../unit.h"

#include <stdio.h>

#include "analysis/dispatcher.h"

// An instruction's bytes, and what was done with it.
struct canned {
    const char *bytes; // as in "48 01 d8"
    uint64_t executions, taken, rounds, idle, lanes;
    unsigned thread; // 0 or 1, of one process
    unsigned module; // 0 for /bin/app, 1 for /lib/libm.so; neither is a file
};

struct canned_run {
    const struct xtrace_counter *counters[4];
    bool by[BY_KEY_COUNT];
    struct dispatcher_options options;
};

// Counts a stream that ends with a zeroed item. Items with the same bytes and module are one
// instruction; the others lie one after another from 0x1000. The caller finishes the report.
void canned_count(struct report *report, const struct canned_run *run, const struct canned *stream);

// Fails the test if there is no number at the path.
uint64_t value_at(const struct counts *counts, const char *path);

// Gathers what is written to the stream, which `captured` closes. The text lasts until the next
// capture.
FILE *capture(void);
const char *captured(FILE *stream);

// mov ecx, 3; then three times: push rax; mov rbx, [rsp]; dec ecx; jnz
extern const struct canned small_loop[];
