// Reading a JSON report back.
#pragma once

#include "counters/plugins/registry.h"
#include "tables/report.h"

// Keeps the tables of the `known` counters, a list that ends with NULL, and those of plugins.
// Other keys are ignored. On failure, prints why and returns false. Either way, the caller finishes
// `report`.
bool saved_report_read(struct report *report, const char *path,
                       const struct xtrace_counter *const *known, struct plugin_registry *registry);
