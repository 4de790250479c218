// The built-in counters.
#pragma once

#include "models/model_counters.h"
#include <xtrace/counter.h>

extern const struct xtrace_counter regcount_counter, jumpmix_counter, memaccess_counter,
    opcodes_counter, flops_counter, sync_counter, footprint_counter;

// All of them, in the order of reports, and then NULL.
extern const struct xtrace_counter *const built_in_counters[];
