#include "counters/built_in.h"

const struct xtrace_counter *const built_in_counters[] = {
    &regcount_counter, &jumpmix_counter,   &memaccess_counter, &opcodes_counter,    &flops_counter,
    &sync_counter,     &footprint_counter, &cache_sim_counter, &branch_sim_counter, NULL,
};
