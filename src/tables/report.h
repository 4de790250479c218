// The results of a run, fresh or read from a saved report: all that the formats write. A report
// does not own its strings, which come from intern() or live as long.
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "tables/call_tree.h"
#include "tables/conditions.h"
#include "tables/counts.h"
#include "util/map.h"

enum by_key {
    BY_FUNCTION,
    BY_LINE,
    BY_MODULE,
    BY_THREAD,
    BY_PROCESS,
    BY_REGION,
    BY_WINDOW,
    BY_KEY_COUNT,
};

extern const char *const by_key_names[BY_KEY_COUNT + 1]; // the last is NULL

// The name of the part of BY_REGION for all that is in no region.
#define OUTSIDE_ROW "[outside]"

typedef ARRAY(const char *) string_list;

// One row of a --by breakdown: a function, line, module, thread, process or named region.
struct part {
    const char *name;
    const char *module;    // the path of its code, or of its process's executable
    pid_t pid, tid;        // of a process or a thread; otherwise 0
    string_list arguments; // of a process, from the first on; empty if unknown
    struct counts counts;
};

struct breakdown {
    bool present;
    ARRAY(struct part *) parts;
    struct map by_name;
};

struct program_exit {
    enum {
        STILL_RUNNING,
        EXITED,
        KILLED,
    } how;
    int number; // the exit code, or the signal
};

static inline bool exits_are_equal(struct program_exit one, struct program_exit other)
{
    return one.how == other.how && one.number == other.number;
}

// A place in the code.
struct position {
    const char *function, *file; // `file` is NULL if unknown
    uint64_t address;            // as objdump shows it
    unsigned line;
};

// One instruction's costs, for the callgrind format.
struct site {
    const char *module;
    struct position at, target; // target.function is NULL unless this is a direct jump
    bool conditional;
    uint64_t executions, taken;
    uint64_t headlines[];
};

// The calls from one instruction to one function, for the callgrind format.
struct site_call {
    const char *module, *callee_module;
    struct position at, callee;
    uint64_t calls;
    // As many costs as the call tree has. A call of a function that is on the stack already adds
    // nothing, so the calls of a function add up to its inclusive costs.
    uint64_t inclusive[];
};

struct report {
    string_list command;
    string_list filters; // the options that chose what was counted, such as "--rep=each"
    string_list cpu_features;
    struct conditions conditions;
    const char *engine;
    struct program_exit exit;
    bool complete;
    bool aslr; // addresses are known to have been random
    uint64_t stepped, undecoded, threads, processes;
    uint64_t runs; // more than 1 after a merge
    counter_list counters;
    struct counts total;
    struct breakdown by[BY_KEY_COUNT];
    struct call_tree calls;
    ARRAY(struct site *) sites;           // only if they were asked for; they are not saved
    ARRAY(struct site_call *) site_calls; // likewise, in the order of the code
    json_t *debug;                        // what --debug=stats has to say, or NULL
};

// An empty report of one run, with tables for these counters.
void report_init(struct report *report, const counter_list *counters);
// Accepts a zeroed report.
void report_finish(struct report *report);

// Drops the tables of all other counters.
void report_keep_counters(struct report *report, const counter_list *counters);
void report_drop_breakdown(struct report *report, enum by_key key);
// Drops the parts that have no instructions.
void report_drop_empty_parts(struct report *report, enum by_key key);

// The part with this name and module, which is added if it is new.
struct part *report_part(struct report *report, enum by_key key, const char *name,
                         const char *module);

// The same, or NULL if there is none.
struct part *report_find_part(const struct report *report, enum by_key key, const char *name,
                              const char *module);

// For after parts have been renamed in place. Those that now have one name and module are summed.
void report_reindex_parts(struct report *report, enum by_key key);

// The source file with which a line's name begins, from intern(). NULL for any other part.
const char *part_file(enum by_key key, const struct part *part);

// Puts the parts and calls with the most instructions first, and the sites in the order of the
// code.
void report_sort(struct report *report);

void string_list_sort(string_list *words);

// The words with a space between each two. The caller frees the result.
char *string_list_join(const string_list *words);
