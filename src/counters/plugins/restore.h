// A plugin's counter from the layout in a saved report: its tables, and no callbacks.
#pragma once

#include <jansson.h>

#include "counters/plugins/registry.h"
#include <xtrace/counter.h>

// Equal names and layouts give the same counter, which is the loaded plugin's if there is one.
// On failure, returns NULL and sets *fault, which the caller frees.
const struct xtrace_counter *plugin_restore(struct plugin_registry *registry, const char *name,
                                            json_t *layout, char **fault);
