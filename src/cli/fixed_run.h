// What a report and the messages say of --isa and --repeatable.
#pragma once

#include "cli/options.h"
#include "engine/driver/driver.h"
#include "tables/conditions.h"

void fixed_run_describe_start(struct conditions *conditions, const struct options *options);
// Also warns of instructions beyond the level, and notes what was not fixed.
void fixed_run_describe_end(struct conditions *conditions, const struct run_result *result);
