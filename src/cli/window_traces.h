// The traces whose names have %w. Each window has a set of its own, which holds what --skip and
// --limit would have given.
#pragma once

#include "analysis/selection.h"
#include "recording/recorder.h"
#include "traces/trace.h"

struct window_traces;

struct window_traces_options {
    const window_list *windows;
    const trace_request_list *requests; // not empty
    pid_t pid;
    bool append_pid;
    uint64_t start_time;
    const struct traces *others; // those without %w, which are open
};

// Opens the first file of each. On failure, prints why and returns NULL.
struct window_traces *window_traces_open(const struct window_traces_options *options);

// As traces_replace. Accepts NULL.
bool window_traces_replace(const struct window_traces *all, const char *path);

struct listener window_traces_listener(struct window_traces *all);

// Begins the recordings, and returns what feeds them; NULL if --trace=xtr is not among the traces.
const struct record_sink *window_traces_record(struct window_traces *all, struct path_table *paths,
                                               const struct report *report);

// As recorder_conclude and then traces_close. Accepts NULL.
bool window_traces_conclude(struct window_traces *all, const struct report *report, bool sound);

// Accepts NULL.
void window_traces_destroy(struct window_traces *all);
