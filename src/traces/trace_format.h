// What a trace format is, and the formats that there are.
#pragma once

#include <xtrace/counter.h>

#include "analysis/wants.h"
#include "traces/basic_blocks.h"
#include "traces/memo.h"
#include "traces/trace_file.h"

// What all the files of one trace have in common.
struct trace_common {
    uint64_t setting;    // the value of the format's key
    uint64_t start_time; // nanoseconds of CLOCK_REALTIME, from before the program ran
    struct memo memo;
    struct route_counts route_counts;
    uint64_t instructions; // for a format that cares to count them
};

// One file of a trace, as its format sees it.
struct trace_writer {
    struct trace_file file;
    struct trace_common *common;
    const struct xtrace_thread *thread; // the thread whose events are being written
    void *state;                        // the format's own, zeroed at first
    bool first;                         // the first thread's file, which ends after all the others
};

struct trace_format {
    const char *name;
    const char *default_file;       // NULL for stderr
    const char *refused_endings[2]; // of names that its readers would take wrongly
    struct {
        const char *name; // NULL if it has none
        uint64_t preset, least;
        bool asks_for_values; // it is 0 or 1
    } key;
    uint32_t wants;  // XTRACE_WANTS bits
    bool per_thread; // it has no thread field, so each thread needs a file
    size_t state_size;

    // `begin` and `end` may be NULL. A batch may end between an instruction and its accesses, and
    // may hold kinds of event that the format did not ask for.
    void (*begin)(struct trace_writer *writer);
    void (*events)(struct trace_writer *writer, const struct xtrace_event *events, size_t count);
    void (*end)(struct trace_writer *writer);
    // Unless NULL, it may be given bare records in place of the events of their instructions: see
    // struct listener. It then counts those in the common `instructions`.
    void (*records)(struct trace_writer *writer, const struct route_table *routes,
                    const uint64_t *record, const uint64_t *end);
};

extern const struct trace_format text_format, regcount_format, leave_format, sync_format,
    tejas_format, champsim_format, pinatrace_format, lackey_format, bbv_format;

// A recording is made from path records, by src/recording. All that it gets here is its file.
extern const struct trace_format xtr_format;

// All of them, and then NULL.
extern const struct trace_format *const trace_formats[];

static inline bool is_read_or_write(const struct xtrace_event *event)
{
    return event->kind == XTRACE_EVENT_READ || event->kind == XTRACE_EVENT_WRITE;
}
