// The plugins that xtrace has met, loaded or in saved reports. They live until it exits.
#pragma once

#include <xtrace/counter.h>

#include "util/array.h"
#include "util/pool.h"

enum {
    MOST_PLUGINS = 64 // in one report
};

typedef ARRAY(struct xtrace_argument) argument_list;

// Zeroed, it is empty. It is never freed.
struct plugin_registry {
    ARRAY(struct plugin *) plugins;
    struct pool pool; // for the tables of those that have been renamed
};

// Returns a copy of a valid counter, with "plugins." before its name. Takes over `arguments`.
const struct xtrace_counter *registry_add(struct plugin_registry *registry,
                                          const struct xtrace_counter *counter,
                                          argument_list arguments);

// The first plugin with this counter's name, and with `same_layout` its tables too; or NULL.
const struct xtrace_counter *registry_find(const struct plugin_registry *registry,
                                           const struct xtrace_counter *counter, bool same_layout);

// Whether a plugin was given just these arguments, in this order. Their texts are from intern().
bool registry_has_arguments(const struct xtrace_counter *counter, const argument_list *arguments);

// Makes the state for the callbacks of any counter, built in or not. Returns as `create` does.
const char *registry_start(const struct xtrace_counter *counter, void **state);

// Whether it is a plugin that has crashed or broken the rules, so that its tables are worthless.
bool registry_has_failed(const struct xtrace_counter *counter);
