// The command line.
#pragma once

#include <sched.h>
#include <string.h>

#include "analysis/code_filter.h"
#include "analysis/selection.h"
#include "counters/plugins/registry.h"
#include "engine/driver/driver.h"
#include "models/model_settings.h"
#include "report/saved/gate.h"
#include "tables/report.h"
#include "traces/trace.h"

enum mode {
    MODE_RUN,
    MODE_ATTACH,
    MODE_REPLAY,
    MODE_MERGE,
    MODE_DIFF,
    MODE_DIFF_RECORDINGS,
    MODE_HELP,
    MODE_VERSION,
};

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_PIN,
    FORMAT_CALLGRIND,
    FORMAT_FOLDED,
    FORMAT_PPROF,
    FORMAT_HTML,
};

extern const char *const format_names[]; // the last is NULL

extern const char *const request_modes[REQUESTS_COUNT]; // values of --marks; the first is NULL

#define REP_EACH_FILTER "--rep=each"
#define CACHE_SHAPES_FILTER "--cache-sim=" // and then shapes other than the default

struct options {
    enum mode mode;
    string_list operands;  // the program and its arguments, or saved files
    const char *recording; // to replay
    bool all;              // --diff is to find every difference

    counter_list counters;            // in the order of reports
    counter_list plugins;             // the plugins among `counters`, where they come last
    struct plugin_registry *registry; // owns the plugins
    bool reports_named;               // the command line names some report
    bool calls; // the report of call stacks is named, or the format implies it
    bool by[BY_KEY_COUNT];
    struct model_settings models;

    struct selection selection;
    struct code_filter filter;
    bool rep_each, rep_given;
    string_list filters; // the options that choose what is counted, for the report

    enum format format;
    const char *output; // NULL for the default
    bool append_pid, quiet;
    size_t top;
    trace_request_list traces;
    ARRAY(struct gate) gates;

    pid_t pid;
    enum engine_choice engine;
    bool verify;
    unsigned debug; // enum debug_topic
    bool no_follow, aslr, clear_environment, has_cpus;
    string_list environment; // K=V
    cpu_set_t cpus;
    enum isa_level isa;
    bool repeatable;
    uint64_t seed;
};

// On failure, prints why and returns false. Either way, the caller finishes `options`.
bool options_parse(struct options *options, struct plugin_registry *registry, int argc,
                   char **argv);
void options_finish(struct options *options);

// Whether there is a --by.
static inline bool options_name_breakdown(const struct options *options)
{
    return memchr(options->by, true, sizeof options->by);
}

// False if traces are all that is asked for.
bool options_want_report(const struct options *options);
