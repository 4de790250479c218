// Sets up and ends the counters, filters, traces and report that the options ask for, for a live
// run or a recording. Functions that return false have printed why.
#pragma once

#include "cli/destination.h"
#include "cli/progress.h"
#include "cli/window_traces.h"
#include "recording/recorder.h"

struct analysis {
    struct options *options;
    struct inventory *inventory;
    struct progress progress;
    struct report report; // the caller describes the run in it
    bool rep_each;
    pid_t job; // the process group that the shell knows us by
    struct dispatcher *dispatcher;
    struct destination destination;
    struct traces traces;
    struct recorder *recorder;             // or NULL
    struct window_traces *window_traces;   // or NULL
    ARRAY(struct listener) listeners;      // of all traces
    const struct record_sink *record_sink; // or NULL
    struct stream *stream;                 // what the caller feeds
};

void analysis_init(struct analysis *analysis, struct options *options, struct inventory *inventory);
// After a failure (util/failure.h), this ends xtrace with EXIT_OWN_FAILURE.
void analysis_finish(struct analysis *analysis);

bool analysis_start_counters(struct analysis *analysis);

// Opens the outputs, and makes the stream. `pid` is the program's, or 0 if none runs. The run
// began no earlier than `start_time`, in nanoseconds of CLOCK_REALTIME.
bool analysis_open(struct analysis *analysis, pid_t pid, uint64_t start_time);

// Makes the stream alone, for a caller that wants no output but the events.
void analysis_listen(struct analysis *analysis, const struct listener *listeners, size_t count);

// Completes the report's counts. False if a filter has matched nothing.
bool analysis_end_counting(struct analysis *analysis);

// Does analysis_end_counting, then ends the traces and writes the report. After a failure, only a
// run under -p, which cannot be repeated, gets its report; a plugin that has failed is left out of
// it.
bool analysis_conclude(struct analysis *analysis);
