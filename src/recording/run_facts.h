// The records at a recording's start and end: what a report says of a run besides its counts.
// A reader's fault shows in the cursor.
#pragma once

#include "recording/bytes.h"
#include "tables/report.h"

// The time, the command, the filters and the CPU's features.
void put_start(struct buffer *record, const struct report *report, uint64_t time);
// Adds to the report's lists, and returns the time.
uint64_t take_start(struct cursor *record, struct pool *pool, struct report *report);

// The engine, how the program ended, whether the run is complete, its threads and processes, and
// whether its addresses were random, which a file need not say.
void put_end(struct buffer *record, const struct report *report);
// Leaves the report as it was if the record is faulty.
void take_end(struct cursor *record, struct pool *pool, struct report *report);
