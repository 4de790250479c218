// A plugin that counts nothing. -DFIELDS=... overrides or adds fields, to make faulty ones.
#include <xtrace/counter.h>

#ifndef FIELDS
#define FIELDS
#endif

const struct xtrace_counter xtrace_plugin = {XTRACE_COUNTER_VERSION, .name = "empty", FIELDS};
