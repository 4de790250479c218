// The plugins that xtrace has met, loaded or in saved reports. They live until it exits.
#pragma once

#include <xtrace/counter.h>

#include "util/array.h"

enum {
    MOST_PLUGINS = 64 // in one report
};

typedef ARRAY(struct xtrace_argument) argument_list;

// Returns a copy of a valid counter, with "plugins." before its name. Takes over `arguments`.
const struct xtrace_counter *registry_add(const struct xtrace_counter *counter,
                                          argument_list arguments);

// The first plugin with this counter's name, and with `same_layout` its tables too; or NULL.
const struct xtrace_counter *registry_find(const struct xtrace_counter *counter, bool same_layout);

// What the command line gave a plugin; nothing for a built-in counter.
argument_list registry_arguments(const struct xtrace_counter *counter);
