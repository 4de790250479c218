// --debug=stats. Its text and its keys may change from one release to the next.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "engine/task/stats.h"

// The caller owns the result.
json_t *debug_stats_describe(const struct run_stats *stats);
// Writes such a description as indented text.
void debug_stats_write(FILE *out, json_t *description);
