// The traces of a run: their files, by thread where need be, and the listeners that fill them.
#pragma once

#include <sys/types.h>

#include "analysis/listener.h"
#include "traces/trace_format.h"
#include "util/array.h"

// One --trace option.
struct trace_request {
    const struct trace_format *format;
    uint64_t setting;
    const char *file; // a pattern, "-" for stdout, or NULL for stderr
    bool has_window;
    uint32_t window; // for %w
};

static inline bool trace_request_has_values(const struct trace_request *request)
{
    return request->format->key.asks_for_values && request->setting;
}

// The events that it needs. A recording takes its values from the path records.
static inline uint32_t trace_request_wants(const struct trace_request *request)
{
    return request->format->wants |
           (trace_request_has_values(request) && request->format->events ? XTRACE_WANTS_VALUES : 0);
}

typedef ARRAY(struct trace_request) trace_request_list;

// A zeroed one is empty.
struct traces {
    ARRAY(struct listener) listeners; // one for each request
    struct output_stream *recording;  // where --trace=xtr goes, or NULL
};

// Opens each trace's first file; what it holds stays until the first event. `pid` is the program's.
// On failure, prints why and returns false. Either way, the caller closes `traces`.
bool traces_open(struct traces *traces, const trace_request_list *requests, pid_t pid,
                 bool append_pid, uint64_t start_time);

// Whether some trace's first file is the one at `path`, whose contents it will replace.
bool traces_replace(const struct traces *traces, const char *path);

// Whether the two sets have no first file in common. If they have, prints so.
bool traces_stand_clear(const struct traces *traces, const struct traces *others);

// Ends the traces, and leaves `traces` empty. Returns false, having said why, if any could not be
// written. No format can say that its run was incomplete, so that brings a warning.
bool traces_close(struct traces *traces, bool run_is_complete);
