// --plugin: counters from shared objects.
#pragma once

#include "counters/plugins/registry.h"
#include <xtrace/counter.h>

// Loads "FILE[,KEY=VALUE...]", which is never unloaded. On failure, prints why and returns NULL.
const struct xtrace_counter *plugin_load(struct plugin_registry *registry, const char *request);
