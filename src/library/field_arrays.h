// Events as an array for each field, which is how NumPy wants them.
#pragma once

#include <xtrace/reader.h>

#include "library/event_source.h"

enum { FIELD_COUNT = XTRACE_FIELD_BYTES + 1 };

// Copies one thread's events to the arrays that are not NULL, from index `at` on.
void field_arrays_fill(void *const arrays[FIELD_COUNT], size_t at, uint32_t thread,
                       const struct cast *events, size_t count);
