// Every option, once: for the parser, --help and the shells' completions.
#pragma once

#include "cli/options.h"

// An option as it was given.
struct option_use {
    const struct option_spec *spec;
    const char *value; // NULL if it takes none
    int choice;        // the value's index in `choices`
};

struct option_spec {
    const char *name; // may be NULL if there is a letter
    char letter;
    const char *value;          // what --help calls it; NULL if it takes none
    const char *help;           // one line or more; completions show the first
    const char *implied;        // the value if none is given; NULL if one must be
    const char *heading;        // if set, this entry is a heading in --help, and no option
    const char *const *choices; // a NULL-terminated list of the only values that it takes, or NULL
    enum {
        NEEDS_NOTHING,
        NEEDS_PATH,   // a run, or a recording of one
        NEEDS_RUN,    // a program that is started or attached to
        NEEDS_LAUNCH, // a program that is started
        NEEDS_DIFF,
    } needs;
    bool accumulates; // each use adds to the others; otherwise all must say the same

    // Prints why and returns false if the value is wrong. If `apply` is NULL, the option sets
    // `flag`.
    bool (*apply)(struct options *options, const struct option_use *use);
    size_t flag;                          // the offset of a bool in struct options
    const struct xtrace_counter *counter; // the report that it names
    enum mode mode;                       // that it selects
};

extern const struct option_spec option_table[];
extern const size_t option_count;

// "--format" or "-o", valid until the end of the calling block.
#define OPTION_NAME(spec) option_name((char[OPTION_NAME_SIZE]){0}, spec)
enum { OPTION_NAME_SIZE = 32 };
const char *option_name(char name[OPTION_NAME_SIZE], const struct option_spec *spec);
