// --plugin: counters from shared objects.
#pragma once

#include <xtrace/counter.h>

// Loads "FILE[,KEY=VALUE...]", for good. On failure, prints why and returns NULL.
const struct xtrace_counter *plugin_load(const char *request);
