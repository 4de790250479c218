// The command line of xtrace-valgrind, which is Valgrind's.
#pragma once

#include "engine/driver/driver.h"
#include "models/model_settings.h"
#include "tables/report.h"

#define FOLLOWED_VERSION "3.27.1"

enum tool { CALLGRIND = 1 << 0, CACHEGRIND = 1 << 1 };

struct settings {
    enum { DO_RUN, DO_HELP, DO_VERSION } action;
    enum tool tool;
    string_list command;
    int verbosity; // 0 under -q
    enum engine_choice engine;
    enum isa_level isa;

    const char *out_file, *log_file; // patterns; `log_file` may be NULL
    uint64_t log_fd;
    bool time_stamp, child_silent;
    bool trace_children;
    const char *skipped_programs, *skipped_arguments; // patterns between commas, or NULL

    struct model_settings models;
    bool collect_bus, collect_jumps;
    bool instr_atstart, collect_atstart;
    string_list toggle_collect, dump_before, dump_after, zero_before, fn_skip; // patterns
    bool separate_threads, skip_plt, skip_direct_rec;
    uint64_t separate_recs, dump_every_bb;
    bool dump_line, dump_instr, compress_strings, compress_pos, combine_dumps;
};

// Reads ~/.valgrindrc, $VALGRIND_OPTS, ./.valgrindrc and then the arguments. On failure, prints why
// and returns false. Either way, the caller finishes `settings`.
bool settings_parse(struct settings *settings, int argc, char **argv);
void settings_finish(struct settings *settings);

void settings_write_help(FILE *out);
